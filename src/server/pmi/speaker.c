#include "server/pmi/speaker.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>

#include "common/number.h"

enum {
	SUSPECTS_MAX = 256,
	SUSPECT_SIZE = sizeof(uint32_t) + sizeof(uint64_t),
};

/* The caller frees it. NULL when the process has gone. */
static char *first_line(const char *path)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t size = 0;

	if (!file)
		return NULL;
	if (getline(&line, &size, file) < 0) {
		free(line);
		line = NULL;
	}
	fclose(file);
	return line;
}

static uint64_t bytes_read_by(uint32_t pid)
{
	char *path = must_format("/proc/%u/io", pid);
	char *line = first_line(path);
	uint64_t count =
		line ? strtoull(line + strcspn(line, " "), NULL, 10) : 0;

	free(line);
	free(path);
	return count;
}

/* Each thread lists the children that it has started. */
static void add_descendants(uint32_t parent, struct blob *suspects)
{
	char *pattern = must_format("/proc/%u/task/*/children", parent);
	glob_t lists = { 0 };

	glob(pattern, GLOB_NOSORT, NULL, &lists);
	for (size_t i = 0; i < lists.gl_pathc; i++) {
		char *line = first_line(lists.gl_pathv[i]);
		const char *next = line ? line : "";
		uint32_t child;

		while (suspects->size < SUSPECTS_MAX * SUSPECT_SIZE &&
		       scan_u32(&next, &child)) {
			blob_put_u32(suspects, child);
			blob_put_u64(suspects, bytes_read_by(child));
			add_descendants(child, suspects);
			next += strspn(next, " ");
		}
		free(line);
	}
	globfree(&lists);
	free(pattern);
}

struct blob *speaker_suspects(pid_t task)
{
	struct blob *suspects = blob_create();

	add_descendants(task, suspects);
	if (suspects->size)
		return suspects;
	blob_drop(suspects);
	return NULL;
}

int speaker_among(const struct blob *suspects, size_t reply_size)
{
	struct reader reader = blob_reader(suspects);
	uint32_t found = 0;

	while (reader.size) {
		uint32_t pid = take_u32(&reader);

		if (bytes_read_by(pid) != take_u64(&reader) + reply_size)
			continue;
		if (found)
			return -1;
		found = pid;
	}
	return found ? pidfd_open((pid_t)found, 0) : -1;
}
