#include "server/apps.h"

#include <stdlib.h>
#include <string.h>

#include "common/number.h"

#define BLANKS " \t\r\v\f"
#define UNASSIGNED UINT32_MAX

/* Makes an application of ranks first to last, less those that have one. */
static void claim(struct apps *apps, uint32_t rank_count, uint32_t first,
		  uint32_t last)
{
	for (uint32_t rank = first; rank <= last && rank < rank_count; rank++) {
		if (apps->app_of[rank] == UNASSIGNED) {
			apps->app_of[rank] = apps->count;
			apps->each[apps->count].size++;
		}
	}
}

/* An application without ranks gets no number. */
static void finish_app(struct apps *apps, const char *command)
{
	if (!apps->each[apps->count].size)
		return;
	apps->each[apps->count++].command =
		command ? must_strdup(command) : NULL;
	apps->each = must_realloc(apps->each,
				  (apps->count + 1) * sizeof(*apps->each));
	apps->each[apps->count] = (struct app){ 0 };
}

/* A line starts with "*", or with a list such as "0,4-7". */
static void read_line(struct apps *apps, uint32_t rank_count, const char *line)
{
	uint32_t first, last;

	line += strspn(line, BLANKS);
	if (*line == '*') {
		claim(apps, rank_count, 0, UINT32_MAX);
		line++;
	}
	while (scan_u32(&line, &first)) {
		last = first;
		if (*line == '-') {
			line++;
			scan_u32(&line, &last);
		}
		claim(apps, rank_count, first, last);
		line += strspn(line, ",");
	}
	finish_app(apps, line + strspn(line, BLANKS));
}

/* As in Slurm, the first line to name a rank has it. */
static void read_multi_prog(struct apps *apps, const struct job *job)
{
	char *text = must_strdup(job->multi_prog);
	char *rest, *joint;

	while ((joint = strstr(text, "\\\n")))
		memmove(joint, joint + 2, strlen(joint + 2) + 1);
	for (char *line = strtok_r(text, "\r\n", &rest); line;
	     line = strtok_r(NULL, "\r\n", &rest))
		read_line(apps, job->layout.rank_count, line);
	free(text);
}

static void read_components(struct apps *apps, const struct job *job)
{
	uint32_t own_rank = job->layout.nodes[job->node].ranks[0];

	for (uint32_t i = 0; i + 1 < job->component_count; i++) {
		uint32_t first = job->component_starts[i];
		uint32_t end = job->component_starts[i + 1];

		claim(apps, job->layout.rank_count, first, end - 1);
		finish_app(apps, own_rank >= first && own_rank < end
					 ? job->command
					 : NULL);
	}
}

static void read_spawn(struct apps *apps, const struct job *job)
{
	uint32_t first = 0;

	for (uint32_t i = 0; i < job->spawn->app_count; i++) {
		const struct spawn_app *app = &job->spawn->apps[i];
		char *command = texts_join(&app->argv);

		claim(apps, job->layout.rank_count, first,
		      first + app->count - 1);
		finish_app(apps, command);
		first += app->count;
		free(command);
	}
}

void apps_find(struct apps *apps, const struct job *job)
{
	uint32_t rank_count = job->layout.rank_count;
	uint32_t own_rank = job->layout.nodes[job->node].ranks[0];
	bool own_is_left;

	*apps = (struct apps){
		.each = must_calloc(1, sizeof(struct app)),
		.app_of = must_calloc(rank_count, sizeof(uint32_t)),
		.place_of = must_calloc(rank_count, sizeof(uint32_t)),
	};
	memset(apps->app_of, 0xff, rank_count * sizeof(uint32_t));
	if (job->spawn)
		read_spawn(apps, job);
	else if (*job->multi_prog)
		read_multi_prog(apps, job);
	else
		read_components(apps, job);
	own_is_left = apps->app_of[own_rank] == UNASSIGNED;
	claim(apps, rank_count, 0, UINT32_MAX);
	finish_app(apps, own_is_left ? job->command : NULL);

	for (uint32_t i = 0; i < apps->count; i++)
		apps->each[i].size = 0;
	for (uint32_t rank = 0; rank < rank_count; rank++) {
		struct app *app = &apps->each[apps->app_of[rank]];

		if (!app->size)
			app->leader = rank;
		apps->place_of[rank] = app->size++;
	}
}

void apps_clear(struct apps *apps)
{
	for (uint32_t i = 0; i < apps->count; i++)
		free(apps->each[i].command);
	free(apps->each);
	free(apps->app_of);
	free(apps->place_of);
}
