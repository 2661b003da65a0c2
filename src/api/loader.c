#include "api/loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

#include "api/error.h"

struct libfabric libfabric;

static struct failure load_failure;

/*
 * The symbol versions are those of LIBFABRIC_API. A later default version would
 * read past the end of hints that were compiled against older headers.
 */
#define RESOLVE(library, name, version)                                        \
	(libfabric.name = dlvsym(library, "fi_" #name, version))

static void load(void)
{
	void *library = dlopen("libfabric.so.1", RTLD_NOW | RTLD_GLOBAL);

	if (library && RESOLVE(library, getinfo, "FABRIC_1.3") &&
	    RESOLVE(library, dupinfo, "FABRIC_1.3") &&
	    RESOLVE(library, freeinfo, "FABRIC_1.3") &&
	    RESOLVE(library, fabric, "FABRIC_1.1") &&
	    RESOLVE(library, strerror, "FABRIC_1.0"))
		return;
	failure_keep(
		&load_failure,
		error_set(-ELIBACC, "cannot load libfabric: %s", dlerror()));
}

int libfabric_load(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	return load_failure.code ? failure_report(&load_failure) : 0;
}

int libfabric_check(int result, const char *call)
{
	if (result >= 0)
		return result;
	return error_set(result, "%s: %s", call, libfabric.strerror(-result));
}
