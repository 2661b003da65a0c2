#include "family/family.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "family/children.h"
#include "family/parent.h"
#include "family/placement.h"
#include "glue/launch.h"
#include "net/judge.h"

struct family {
	struct descent descent;
	/* The rest is zeroed if there is no hub. */
	struct hub_setup setup;
	struct worker *worker;
	struct hub *hub;
	struct children *children;
	/* NULL unless the step is spawned. */
	struct parent *parent;
	bool finished;
};

static uint32_t count_universe(uint32_t cpus_per_rank)
{
	const char *cpus = getenv("SLURM_JOB_CPUS_PER_NODE");
	uint64_t slots = 0;
	char name[64];

	for (uint32_t group = 0;; group++) {
		const char *of_group;

		snprintf(name, sizeof(name),
			 "SLURM_JOB_CPUS_PER_NODE_HET_GROUP_%u", group);
		of_group = getenv(name);
		if (!of_group)
			break;
		slots += count_slots(of_group, cpus_per_rank);
	}
	if (!slots && cpus)
		slots = count_slots(cpus, cpus_per_rank);
	return MIN(slots, INT32_MAX);
}

struct family *family_create(struct ticket *ticket)
{
	struct family *family = must_calloc(1, sizeof(*family));

	family->descent = launch_find_descent();
	ticket->universe_size = count_universe(family->descent.cpus_per_rank);
	if (!family->descent.is_spawned)
		return family;
	ticket->spawn_text = spawn_to_text(reader_of_file(LAUNCH_FD_REQUEST));
	for (int fd = LAUNCH_FD_LIFELINE; fd < LAUNCH_FD_END; fd++)
		fcntl(fd, F_SETFD, FD_CLOEXEC);
	return family;
}

void family_destroy(struct family *family)
{
	free(family);
}

static void quit_if_done(void *owner)
{
	struct family *family = owner;

	if (family->finished && !children_remain(family->children))
		worker_quit(family->worker);
}

void family_join_hub(struct family *family, struct worker *worker,
		     struct hub *hub, const struct hub_setup *setup)
{
	family->setup = *setup;
	family->worker = worker;
	family->hub = hub;
	family->children = children_open(&(struct children_setup){
		.hub = hub,
		.of_hub = &family->setup,
		.cpus_per_rank = family->descent.cpus_per_rank,
		.owner = family,
		.none_left = quit_if_done,
	});
	if (!family->descent.is_spawned)
		return;
	family->parent =
		parent_open(hub, setup, family->children, LAUNCH_FD_LIFELINE);
	hub_adopt_link(hub, LAUNCH_FD_LETTERS);
}

void family_tell_user(const struct family *family, const char *text)
{
	if (!family->parent)
		dprintf(STDERR_FILENO, "wireup: %s\n", text);
	else if (!hub_verdict(family->hub) || !parent_listens(family->parent))
		dprintf(STDERR_FILENO,
			"wireup: " IN_SPAWNED_STEP " %u.%u, %s\n",
			family->setup.job_id, family->setup.step_id, text);
}

void family_finish(struct family *family)
{
	family->finished = true;
	quit_if_done(family);
}

/*
 * srun would pass these on to its tasks, which have exited, and cannot while it
 * is in our hook. If they end it instead, the lifelines end the children.
 */
static void become_mortal(void)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(signals); i++) {
		signal(signals[i], SIG_DFL);
		sigaddset(&set, signals[i]);
	}
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

void family_stop_worker(struct family *family)
{
	if (children_remain(family->children))
		become_mortal();
	worker_stop(family->worker);
}

int family_exit_code(const struct family *family)
{
	if (judge_saw_bad_exit(hub_judge(family->hub)) &&
	    !hub_has_survived(family->hub))
		return 0;
	return children_exit_code(family->children);
}
