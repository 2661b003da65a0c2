#include "doctor/libraries.h"

#include <elf.h>
#include <gnu/lib-names.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

#include "doctor/child.h"
#include "doctor/config.h"

#define DEFAULT_FOLDERS "/lib64:/usr/lib64:/lib:/usr/lib"

enum {
	/* A damaged file must not keep us busy. */
	NEEDED_MAX = 1024
};

static struct binary *open_fitting(const struct libraries *libraries,
				   const char *path)
{
	struct binary *binary = binary_open(path);

	if (!binary ||
	    binary_is_for_same_machine(binary, libraries->list->binary))
		return binary;
	binary_close(binary);
	return NULL;
}

/* Only the program's own path has its links resolved. The caller frees it. */
static char *expand_origin(const char *folder, const struct library *owner)
{
	static const char *const forms[] = { "$ORIGIN", "${ORIGIN}" };
	const char *path = binary_path(owner->binary);

	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		char *real, *expanded;

		if (strncmp(folder, forms[i], strlen(forms[i])))
			continue;
		real = owner->needer ? NULL : realpath(path, NULL);
		if (!real)
			real = must_strdup(path);
		expanded = must_format("%s%s", dirname(real),
				       folder + strlen(forms[i]));
		free(real);
		return expanded;
	}
	return must_strdup(*folder ? folder : ".");
}

static struct binary *search_folders(const struct libraries *libraries,
				     const char *folders,
				     const struct library *owner,
				     const char *name)
{
	char *copy = folders && *folders ? must_strdup(folders) : NULL;
	struct binary *binary = NULL;

	for (char *rest = copy; rest && !binary;) {
		char *folder = expand_origin(strsep(&rest, ":"), owner);
		char *path = must_format("%s/%s", folder, name);

		binary = open_fitting(libraries, path);
		free(path);
		free(folder);
	}
	free(copy);
	return binary;
}

/* Its lines are "\tNAME (KIND) => PATH". */
static struct binary *search_cache(const struct libraries *libraries,
				   const char *name)
{
	char *start = must_format("\t%s (", name);
	const char *next = libraries->cache;
	struct binary *binary = NULL;

	while (!binary && (next = strstr(next, start)) &&
	       (next = strchr(next, '/'))) {
		char *path =
			must_format("%.*s", (int)strcspn(next, "\n"), next);

		binary = open_fitting(libraries, path);
		free(path);
	}
	free(start);
	return binary;
}

/* Debian's loader also looks where libc is, for links that the cache lacks. */
static struct binary *search_beside_libc(const struct libraries *libraries,
					 const char *name)
{
	struct binary *libc = search_cache(libraries, LIBC_SO), *binary;
	char *path;

	if (!libc)
		return NULL;
	path = path_beside(binary_path(libc), name);
	binary = open_fitting(libraries, path);
	free(path);
	binary_close(libc);
	return binary;
}

static const char *dynamic_text(const struct library *library, int64_t tag)
{
	return binary_dynamic_text(library->binary, tag, 0);
}

/* In the order of ld.so(8). */
static struct binary *search(const struct libraries *libraries,
			     const struct library *needer, const char *name)
{
	const char *runpath = dynamic_text(needer, DT_RUNPATH);
	struct binary *binary = NULL;

	if (strchr(name, '/'))
		return open_fitting(libraries, name);
	for (const struct library *owner = needer; owner && !runpath && !binary;
	     owner = owner->needer)
		if (!dynamic_text(owner, DT_RUNPATH))
			binary = search_folders(libraries,
						dynamic_text(owner, DT_RPATH),
						owner, name);
	if (!binary && libraries->follows_environment)
		binary = search_folders(libraries, getenv("LD_LIBRARY_PATH"),
					libraries->list, name);
	if (!binary)
		binary = search_folders(libraries, runpath, needer, name);
	if (!binary)
		binary = search_cache(libraries, name);
	if (!binary)
		binary = search_beside_libc(libraries, name);
	if (!binary)
		binary = search_folders(libraries, DEFAULT_FOLDERS, needer,
					name);
	return binary;
}

static struct library *find(const struct libraries *libraries, const char *name)
{
	struct library *library;

	DL_FOREACH(libraries->list, library) {
		const char *soname = library->binary
					     ? dynamic_text(library, DT_SONAME)
					     : NULL;

		if (!strcmp(library->name, name) ||
		    (soname && !strcmp(soname, name)))
			break;
	}
	return library;
}

static void append(struct libraries *libraries, const char *name,
		   struct binary *binary, const struct library *needer)
{
	struct library *library = must_calloc(1, sizeof(*library));

	library->name = must_strdup(name);
	library->binary = binary;
	library->needer = needer;
	DL_APPEND(libraries->list, library);
}

const struct binary *libraries_open(struct libraries *libraries,
				    const struct library *caller,
				    const char *name)
{
	const struct library *known = find(libraries, name);
	struct binary *binary =
		known ? known->binary : search(libraries, caller, name);

	if (binary && !known)
		append(libraries, name, binary, caller);
	return binary;
}

static void add_needed(struct libraries *libraries,
		       const struct library *needer)
{
	const char *name;

	for (size_t i = 0;
	     i < NEEDED_MAX &&
	     (name = binary_dynamic_text(needer->binary, DT_NEEDED, i));
	     i++)
		if (!find(libraries, name))
			append(libraries, name, search(libraries, needer, name),
			       needer);
}

struct libraries libraries_of(struct binary *program, bool follow_environment)
{
	static const char *const ldconfig[] = { "/sbin/ldconfig", "-p", NULL };
	struct answer cache = child_run(ldconfig, environ, patience_s);
	struct libraries libraries = {
		.follows_environment = follow_environment,
		.cache = cache.text,
	};
	const char *preload = follow_environment ? getenv("LD_PRELOAD") : NULL;
	char *copy = must_strdup(preload ? preload : ""), *rest = copy;
	const struct library *library;

	append(&libraries, binary_path(program), program, NULL);
	for (const char *name; (name = strtok_r(rest, " :", &rest));)
		libraries_open(&libraries, libraries.list, name);
	DL_FOREACH(libraries.list, library)
		if (library->binary)
			add_needed(&libraries, library);
	free(copy);
	free(cache.failure);
	return libraries;
}

const struct library *libraries_missing(const struct libraries *libraries)
{
	const struct library *library;

	LL_SEARCH_SCALAR(libraries->list, library, binary, NULL);
	return library;
}

const struct binary *libraries_named(const struct libraries *libraries,
				     const char *name)
{
	const struct library *library = find(libraries, name);

	return library ? library->binary : NULL;
}

const struct library *libraries_first(const struct libraries *libraries,
				      bool (*test)(const struct binary *binary,
						   const char *text),
				      const char *text)
{
	const struct library *library;

	DL_FOREACH(libraries->list, library)
		if (library->binary && test(library->binary, text))
			break;
	return library;
}

void libraries_clear(struct libraries *libraries)
{
	struct library *library, *next;

	DL_FOREACH_SAFE(libraries->list, library, next) {
		binary_close(library->binary);
		free(library->name);
		free(library);
	}
	free(libraries->cache);
}
