/* Wires up real steps, for the faults that no file shows. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/number.h"
#include "doctor/checks.h"
#include "doctor/survey.h"

enum {
	/* The step's own time limits should strike first, and say why. */
	TRIAL_PATIENCE = 4
};

int barrier_main(void)
{
	static const char *const requests[] = {
		"init pmi_version=1 pmi_subversion=1",
		"barrier_in",
		"finalize",
	};
	char reply[256] = "";
	FILE *replies = NULL;
	uint32_t fd;
	size_t done = 0;

	if (parse_u32(getenv("PMI_FD"), &fd))
		replies = fdopen((int)fd, "r");
	while (replies && done < COUNT_OF(requests) &&
	       dprintf((int)fd, "cmd=%s\n", requests[done]) > 0 &&
	       fgets(reply, sizeof(reply), replies) && strstr(reply, " rc=0"))
		done++;
	if (replies)
		fclose(replies);
	if (done == COUNT_OF(requests))
		return EXIT_SUCCESS;
	printf("error: PMI-1 failed at \"%s\": %s\n", requests[done],
	       *reply ? reply : "no reply");
	return EXIT_FAILURE;
}

/* What went wrong, in wireup's own words if it had any; or NULL. Free it. */
static char *run_step(const char *job, const struct host_names *nodes,
		      const char *const *command)
{
	struct child *srun = slurm_start_step(job, nodes, "wireup", command);
	char *best = NULL, *failure;
	int best_merit = 0;
	const char *line;
	uint32_t number;

	if (!srun)
		return must_format("srun: %s", strerror(errno));
	while ((line = child_read_line(srun, TRIAL_PATIENCE * patience_s))) {
		const char *ours;
		int merit;

		take_label(&line, &number);
		ours = strstr(line, "wireup: ");
		if (!ours)
			ours = strstr(line, "wireup ping: ");
		merit = ours ? 2 : strstr(line, "error") != NULL;
		if (merit <= best_merit)
			continue;
		free(best);
		best = must_strdup(ours ? ours : line);
		best_merit = merit;
	}
	failure = child_finish(srun);
	if (failure && best) {
		free(failure);
		return best;
	}
	free(best);
	return failure;
}

static bool try_step(struct host *host, const char *job,
		     const struct host_names *nodes, const char *const *command,
		     const char *what)
{
	char *failure = run_step(job, nodes, command);

	if (!failure) {
		found_ok(host->findings, TOPIC_TRIAL,
			 "%s works on all nodes, under srun --mpi=wireup",
			 what);
		return true;
	}
	found_problem(host->findings, TOPIC_TRIAL,
		      "%s fails under srun --mpi=wireup: %s", what, failure);
	findings_advise(
		host->findings,
		"see the nodes' slurmd logs, and that all have the same wireup");
	free(failure);
	return false;
}

void check_by_trial(struct host *host, const char *job,
		    const struct host_names *nodes)
{
	char *seconds = must_format("%u", patience_s);
	const char *barrier[] = { DOCTOR_PATH, "barrier", NULL };
	const char *ping[] = { COMMAND_PATH, "ping",  "--count=1",
			       "--timeout",  seconds, NULL };
	/* It could hang a slurmd that lacks the plugin. */
	bool goes_on =
		findings_worst(host->findings, TOPIC_COUNT) != LEVEL_PROBLEM &&
		findings_worst(host->findings, TOPIC_SLURM) == LEVEL_OK;

	if (findings_have(host->findings, TOPIC_TRIAL))
		goes_on = false;
	else if (!goes_on)
		found_note(
			host->findings, TOPIC_TRIAL,
			"no step was wired up: mend what is below, and run this again");
	if (goes_on && host->site.protocols & OFFER_PMI1)
		goes_on =
			try_step(host, job, nodes, barrier, "a PMI-1 barrier");
	if (goes_on && host->site.protocols & OFFER_PMIX &&
	    findings_worst(host->findings, TOPIC_FABRIC) == LEVEL_OK)
		try_step(host, job, nodes, ping, "wireup ping, over PMIx,");
	free(seconds);
}
