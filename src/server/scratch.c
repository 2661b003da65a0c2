#include "server/scratch.h"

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

bool scratch_create_top(const struct job *job)
{
	static bool made;

	made = made || !mkdir(job->scratch, S_IRWXU);
	return made;
}

char *scratch_create(const struct job *job, uint32_t program)
{
	const struct layout_node *own = &job->layout.nodes[job->node];
	char *scratch = must_format("%s/%u", job->scratch, program);

	if (!scratch_create_top(job) || mkdir(scratch, S_IRWXU))
		err(EXIT_FAILURE,
		    "cannot make %s (see TmpFS and WireupScratch)", scratch);
	for (uint32_t task = 0; task < own->rank_count; task++) {
		char *folder = scratch_of_rank(scratch, own->ranks[task]);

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

void scratch_remove(const char *folder)
{
	nftw(folder, remove_entry, OPEN_FOLDERS_MAX,
	     FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
