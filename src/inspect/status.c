/* `wireup status`: its options, and the steps that they choose. */
#include <getopt.h>
#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

#include "glue/release.h"
#include "inspect/ask.h"
#include "inspect/choice.h"
#include "inspect/show.h"

static const char usage[] =
	"Usage: wireup status [--ranks] [--json] [JOB[.STEP]]\n"
	"\n"
	"Shows which ranks of a running step have connected or gone, and whom its\n"
	"fences wait for. Without a job it shows all your steps; for root, all steps.\n"
	"\n"
	"  --ranks  also each rank's host, PID and process state\n"
	"  --json   as JSON\n"
	"\n"
	"Examples:\n"
	"  wireup status\n"
	"  wireup status --ranks 1234.0\n";

struct query {
	struct choice choice;
	bool each_rank;
	/* NULL for text. */
	json_object *json_steps;
};

static const char *show_census(const struct query *query, const char *name,
			       const struct blob *census, json_object *json)
{
	struct snapshot snapshot;
	bool valid = snapshot_read(&snapshot, blob_reader(census));

	if (valid && json)
		show_as_json(&snapshot, json, query->each_rank);
	else if (valid)
		show_as_text(&snapshot, name, query->each_rank);
	snapshot_clear(&snapshot);
	return valid ? NULL : "its answer is malformed";
}

static bool show_step(const struct query *query, const job_step_info_t *step,
		      const char *nodes)
{
	const slurm_step_id_t *id = &step->step_id;
	char *name = must_format("%u.%u", id->job_id, id->step_id);
	const char *problem = step_refusal(step);
	json_object *json = NULL;
	struct blob *census = NULL;

	if (query->json_steps) {
		json = json_append_object(query->json_steps);
		json_set_text(json, "step", name);
	}
	if (!problem)
		census = ask_step(id->job_id, id->step_id, nodes, &problem);
	if (census)
		problem = show_census(query, name, census, json);
	if (problem && json)
		json_set_text(json, "error", problem);
	else if (problem)
		fprintf(stderr, "wireup: step %s: %s\n", name, problem);
	blob_drop(census);
	free(name);
	return !problem;
}

struct tally {
	uint32_t chosen, shown;
};

static bool show_listed(const struct query *query, uint32_t job_id,
			struct tally *tally)
{
	job_step_info_response_msg_t *all;

	if (list_steps(job_id, &all))
		return false;
	for (uint32_t i = 0; i < all->job_step_count; i++) {
		const job_step_info_t *step = &all->job_steps[i];
		char *nodes;

		/* An array's first job brings along all the others. */
		if (!choice_has(&query->choice, step) ||
		    (job_id != query->choice.job_id &&
		     job_id != step->step_id.job_id))
			continue;
		nodes = nodes_of_step(all, &step->step_id);
		tally->chosen++;
		tally->shown += show_step(query, step, nodes);
		free(nodes);
	}
	slurm_free_job_step_info_response_msg(all);
	return true;
}

/* A job with its own step manager lists its steps only when asked by name. */
static bool show_managed(const struct query *query, struct tally *tally)
{
	job_info_msg_t *jobs;

	if (!STEPMGR_ENABLED || query->choice.job_id != NO_VAL)
		return true;
	if (getuid() ? slurm_load_job_user(&jobs, getuid(), SHOW_ALL)
		     : slurm_load_jobs(0, &jobs, SHOW_ALL))
		return false;
	for (uint32_t i = 0; i < jobs->record_count; i++) {
		const job_info_t *job = &jobs->job_array[i];

		/* This fails for one that has just ended. */
		if (IS_JOB_RUNNING(job) && (job->bitflags & STEPMGR_ENABLED))
			show_listed(query, job->job_id, tally);
	}
	slurm_free_job_info_msg(jobs);
	return true;
}

static int show_steps(const struct query *query)
{
	struct tally tally = { 0 };

	if (!show_listed(query, query->choice.job_id, &tally) ||
	    !show_managed(query, &tally)) {
		fprintf(stderr, "wireup: cannot list the steps: %s\n",
			slurm_strerror(errno));
		return EXIT_FAILURE;
	}
	if (!tally.chosen)
		fprintf(stderr, "wireup: no %sstep is running\n",
			query->choice.job_id == NO_VAL ? "" : "such ");
	return tally.shown || (!tally.chosen && query->choice.job_id == NO_VAL)
		       ? EXIT_SUCCESS
		       : EXIT_FAILURE;
}

int status_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "help", no_argument, NULL, 'h' },
		{ "json", no_argument, NULL, 'j' },
		{ "ranks", no_argument, NULL, 'r' },
		{ 0 },
	};
	struct query query = { .choice = { NO_VAL, NO_VAL } };
	json_object *json = NULL;
	bool as_json = false;
	int option, result;

	argv[0] = "wireup status";
	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		if (option == 'h')
			return fputs(usage, stdout) < 0;
		if (option == '?')
			return EXIT_USAGE;
		as_json |= option == 'j';
		query.each_rank |= option == 'r';
	}
	if (optind < argc &&
	    (optind + 1 < argc || !choice_read(argv[optind], &query.choice))) {
		fputs("wireup status: give one JOB or JOB.STEP, such as 1234.0\n",
		      stderr);
		return EXIT_USAGE;
	}
	if (sodium_init() < 0)
		return EXIT_FAILURE;
	if (as_json) {
		json = json_object_new_object();
		query.json_steps = json_add_array(json, "steps");
	}
	slurm_init(NULL);
	result = show_steps(&query);
	if (json)
		puts(json_object_to_json_string_ext(json,
						    JSON_C_TO_STRING_PRETTY));
	json_object_put(json);
	return result;
}
