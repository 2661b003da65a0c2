#include "server/pmix/scratch.h"

#include <err.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	OPEN_FOLDERS_MAX = 16
};

char *scratch_of_rank(const char *scratch, uint32_t rank)
{
	return must_format("%s/%u", scratch, rank);
}

char *scratch_create(const struct server *server)
{
	const char *base = server->job->scratch_base;
	char *scratch = must_format("%s/%s.XXXXXX", base, server->name);

	if (!mkdtemp(scratch))
		err(EXIT_FAILURE, "cannot make a folder in %s (TmpFS)", base);
	for (uint32_t task = 0; task < server->own->rank_count; task++) {
		char *folder =
			scratch_of_rank(scratch, server->own->ranks[task]);

		mkdir(folder, S_IRWXU);
		free(folder);
	}
	return scratch;
}

static int remove_entry(const char *path, const struct stat *status, int type,
			struct FTW *place)
{
	remove(path);
	return 0;
}

void scratch_destroy(char *scratch)
{
	nftw(scratch, remove_entry, OPEN_FOLDERS_MAX,
	     FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	free(scratch);
}
