#include "gaspi/gpu/driver.h"

#include <dlfcn.h>
#include <pthread.h>

#include "gaspi/engine.h"

#define LIBRARY "libcuda.so.1"

struct driver driver;

static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
static bool is_resolved;

static bool resolve(void *library)
{
#define RESOLVE(name, symbol, ...) (driver.name = dlsym(library, #symbol)) &&
	return DRIVER_CALLS(RESOLVE) true;
}

/* After a failure dlerror has the cause. The library is never unloaded. */
static bool load(int flags)
{
	void *library;
	bool loaded;

	pthread_mutex_lock(&loading);
	if (!is_resolved && (library = dlopen(LIBRARY, RTLD_NOW | flags)))
		is_resolved = resolve(library);
	loaded = is_resolved;
	pthread_mutex_unlock(&loading);
	return loaded;
}

bool driver_is_loaded(void)
{
	return load(RTLD_NOLOAD);
}

bool driver_start(void)
{
	if (load(0))
		return driver_check(driver.init(0), "find a GPU");
	engine_complain("GPU segments need NVIDIA's driver, for CUDA 11.3 or "
			"later: %s",
			dlerror());
	return false;
}

bool driver_check(int result, const char *action)
{
	const char *text = NULL;

	if (!result)
		return true;
	driver.error_text(result, &text);
	engine_complain("cannot %s: %s (CUDA error %d)", action,
			text ? text : "unknown error", result);
	return false;
}
