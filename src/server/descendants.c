#include "server/descendants.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/alloc.h"
#include "common/number.h"

static char *find_record(const char *path, const char *part, char end)
{
	FILE *file = fopen(path, "re");
	char *record = NULL;
	size_t size = 0;
	bool found = false;

	if (!file)
		return NULL;
	while (!found && getdelim(&record, &size, end, file) >= 0)
		found = strstr(record, part);
	fclose(file);
	if (found)
		return record;
	free(record);
	return NULL;
}

char *process_record(uint32_t pid, const char *file, const char *part, char end)
{
	char *path = must_format("/proc/%u/%s", pid, file);
	char *record = find_record(path, part, end);

	free(path);
	return record;
}

bool process_is_zombie(uint32_t pid)
{
	char *state = process_record(pid, "status", "State:\tZ", '\n');
	bool is_zombie = state;

	free(state);
	return is_zombie;
}

/* Each thread lists the children that it has started. */
static void add_children(struct descendants *found, uint32_t parent)
{
	char *pattern = must_format("/proc/%u/task/*/children", parent);
	glob_t lists = { 0 };

	glob(pattern, GLOB_NOSORT, NULL, &lists);
	for (size_t i = 0; i < lists.gl_pathc; i++) {
		char *line = find_record(lists.gl_pathv[i], "", '\n');
		const char *next = line ? line : "";

		while (found->count < DESCENDANTS_MAX &&
		       scan_u32(&next, &found->pids[found->count])) {
			found->count++;
			next += strspn(next, " ");
		}
		free(line);
	}
	globfree(&lists);
	free(pattern);
}

struct descendants descendants_of(uint32_t pid)
{
	struct descendants found = { 0 };

	add_children(&found, pid);
	for (uint32_t i = 0; i < found.count; i++)
		add_children(&found, found.pids[i]);
	return found;
}
