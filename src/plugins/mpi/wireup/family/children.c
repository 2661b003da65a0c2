#include "family/children.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "family/child.h"
#include "glue/container.h"
#include "glue/survey.h"
#include "net/judge.h"

enum stage {
	/* It waits for a survey that begins after it came. */
	STAGE_QUEUED,
	STAGE_SURVEYING,
	STAGE_STARTING,
	STAGE_RUNNING,
	/* Its end has been told of, or ordered. */
	STAGE_ENDING,
};

struct brood {
	struct brood *prev, *next;
	struct children *children;
	enum stage stage;
	struct party caller;
	uint32_t request;
	struct spawn spawn;
	/* The caller has finalized, in a step that runs on. */
	bool is_let_go;
	struct child *child;
	/* By node of the allocation, as it then was: its ranks. */
	uint32_t *loads;
	uint32_t node_count, het_group;
};

struct children {
	struct children_setup setup;
	struct brood *broods;
	atomic_bool remain;
	/* NULL unless one runs. */
	struct job_survey *survey;
	bool finished, doomed;
	int exit_code;
};

static void tell_user(const struct children *children,
		      const struct report *news)
{
	const struct hub_setup *hub = children->setup.of_hub;

	hub->tell_user(hub->owner, news->text);
}

static const char *callers_node(const struct brood *brood)
{
	const struct hub_setup *hub = brood->children->setup.of_hub;

	return hub->name_of(hub->owner, brood->caller.node);
}

static void answer(const struct brood *brood, enum spawn_result result,
		   uint32_t step)
{
	struct blob *body = blob_create();

	blob_put_u32(body, brood->request);
	blob_put_u32(body, result);
	blob_put_u32(body, step);
	hub_send(brood->children->setup.hub, brood->caller, LETTER_SPAWNED,
		 body);
}

/* MPI's errors carry no text of ours. */
static void refuse(struct brood *brood, enum spawn_result result,
		   const char *problem)
{
	struct report news = report_make(
		REPORT_NOTICE, 1, "rank %u on %s cannot spawn %.200s: %s",
		brood->spawn.parent_rank, callers_node(brood),
		brood->spawn.apps[0].argv.each[0], problem);

	brood->stage = STAGE_ENDING;
	tell_user(brood->children, &news);
	answer(brood, result, 0);
}

static void free_brood(struct brood *brood)
{
	DL_DELETE(brood->children->broods, brood);
	if (brood->child)
		child_destroy(brood->child);
	spawn_clear(&brood->spawn);
	free(brood->loads);
	free(brood);
}

static void drop(struct brood *brood)
{
	struct children *children = brood->children;

	free_brood(brood);
	children->remain = children->broods;
	if (!children->broods)
		children->setup.none_left(children->setup.owner);
}

static void keep_exit_code(struct children *children, int exit_code)
{
	if (!children->exit_code)
		children->exit_code = exit_code;
}

static void on_started(void *owner)
{
	struct brood *brood = owner;
	uint32_t step;

	if (brood->stage != STAGE_STARTING)
		return;
	brood->stage = STAGE_RUNNING;
	child_step(brood->child, &step);
	answer(brood, SPAWN_OK, step);
}

static void fail_running(struct brood *brood, const struct report *why)
{
	struct children *children = brood->children;
	const struct children_setup *setup = &children->setup;
	struct report news;
	uint32_t step;
	bool tied;

	child_step(brood->child, &step);
	tied = !brood->is_let_go && !hub_has_parted(setup->hub, step) &&
	       (!brood->spawn.parent_survives || why->cause == CAUSE_ABORT);
	news = *why;
	/* A grandchild's failure has been placed already. */
	if (strncmp(why->text, IN_SPAWNED_STEP, strlen(IN_SPAWNED_STEP)))
		news = report_make(REPORT_FATAL, why->exit_code,
				   IN_SPAWNED_STEP " %u.%u, %s",
				   setup->of_hub->job_id, step, why->text);
	news.kind = REPORT_FATAL;
	news.culprit = NODE_HUB;
	news.cause = CAUSE_ABORT;
	brood->stage = STAGE_ENDING;
	keep_exit_code(children, why->exit_code);
	if (tied && !children->finished) {
		hub_hear(setup->hub, NODE_HUB, &news);
		return;
	}
	tell_user(children, &news);
	if (tied)
		children_end(children, &news);
}

static void on_failed(void *owner, const struct report *why)
{
	struct brood *brood = owner;

	if (brood->stage == STAGE_STARTING)
		refuse(brood, SPAWN_FAILED, why->text);
	else if (brood->stage == STAGE_RUNNING)
		fail_running(brood, why);
}

static void on_exited(void *owner, int exit_code)
{
	struct brood *brood = owner;

	if (brood->stage == STAGE_RUNNING)
		keep_exit_code(brood->children, exit_code);
	drop(brood);
}

static bool is_in(const struct brood *brood,
		  const struct allocation *allocation)
{
	return brood->het_group == allocation->het_group &&
	       brood->node_count == allocation->node_count;
}

/* Whether other children are just starting on one of its nodes. */
static bool meets_newborns(const struct brood *brood,
			   const struct allocation *allocation,
			   const uint32_t *node_of)
{
	uint32_t count = spawn_rank_count(&brood->spawn);
	const struct brood *other;

	DL_FOREACH(brood->children->broods, other)
		if (other->stage == STAGE_STARTING && is_in(other, allocation))
			for (uint32_t rank = 0; rank < count; rank++)
				if (other->loads[node_of[rank]])
					return true;
	return false;
}

static void launch(struct brood *brood, const struct allocation *allocation,
		   const uint32_t *node_of)
{
	const struct children_setup *setup = &brood->children->setup;
	uint32_t count = spawn_rank_count(&brood->spawn);
	struct child_setup child = {
		.loop = setup->of_hub->loop,
		.job_id = setup->of_hub->job_id,
		.spawn = &brood->spawn,
		.allocation = allocation,
		.node_of = node_of,
		.owner = brood,
		.started = on_started,
		.failed = on_failed,
		.exited = on_exited,
	};
	int letters_fd;

	/* Both would pick the same CPUs, so these share all that are idle. */
	if (meets_newborns(brood, allocation, node_of))
		brood->spawn.bound_cpus = 0;
	brood->child = child_start(&child, &letters_fd);
	if (!brood->child) {
		char *problem =
			must_format("cannot run srun: %s", strerror(errno));

		refuse(brood, SPAWN_FAILED, problem);
		free(problem);
		return;
	}
	hub_adopt_link(setup->hub, letters_fd);
	brood->stage = STAGE_STARTING;
	brood->node_count = allocation->node_count;
	brood->het_group = allocation->het_group;
	brood->loads = must_calloc(brood->node_count, sizeof(uint32_t));
	for (uint32_t rank = 0; rank < count; rank++)
		brood->loads[node_of[rank]]++;
}

static bool is_own_child(const struct children *children, uint32_t step)
{
	const struct brood *brood;
	uint32_t own;

	DL_FOREACH(children->broods, brood)
		if (brood->child && child_step(brood->child, &own) &&
		    own == step)
			return true;
	return false;
}

/* slurmctld may not have heard of the latest children yet. */
static void count_ranks(const struct children *children,
			struct job_survey *survey)
{
	const struct load *loads = (const struct load *)survey->loads->data;
	struct allocation *allocation = &survey->allocation;
	const struct brood *brood;

	for (uint32_t node = 0; node < allocation->node_count; node++)
		allocation->nodes[node].ranks = 0;
	for (size_t i = 0; i < survey->loads->size / sizeof(*loads); i++)
		if (!is_own_child(children, loads[i].step))
			allocation->nodes[loads[i].node].ranks +=
				loads[i].ranks;
	DL_FOREACH(children->broods, brood)
		if (brood->stage != STAGE_ENDING && is_in(brood, allocation))
			for (uint32_t node = 0; node < brood->node_count;
			     node++)
				allocation->nodes[node].ranks +=
					brood->loads[node];
}

static void place(struct brood *brood, struct job_survey *survey)
{
	char *problem = NULL;
	uint32_t *node_of = NULL;

	if (survey->problem) {
		refuse(brood, SPAWN_FAILED, survey->problem);
		return;
	}
	survey->allocation.cpus_per_rank = brood->children->setup.cpus_per_rank;
	count_ranks(brood->children, survey);
	node_of = place_ranks(&survey->allocation, &brood->spawn,
			      callers_node(brood), &problem);
	if (node_of)
		launch(brood, &survey->allocation, node_of);
	else
		refuse(brood, SPAWN_IMPOSSIBLE, problem);
	free(node_of);
	free(problem);
}

/* A survey covers one component of a heterogeneous job. */
static bool is_surveyed(const struct brood *brood,
			const struct job_survey *survey)
{
	return !survey->allocation.is_component ||
	       !strcmp(callers_node(brood), survey->own_node);
}

static void start_survey(struct children *children);

static void end_survey(struct children *children)
{
	job_survey_clear(children->survey);
	free(children->survey);
	children->survey = NULL;
}

static void on_surveyed(void *owner)
{
	struct children *children = owner;
	struct brood *brood, *next;

	DL_FOREACH_SAFE(children->broods, brood, next) {
		if (brood->stage != STAGE_SURVEYING)
			continue;
		if (!is_surveyed(brood, children->survey)) {
			brood->stage = STAGE_QUEUED;
			continue;
		}
		place(brood, children->survey);
		if (!brood->child)
			drop(brood);
	}
	end_survey(children);
	start_survey(children);
}

static void start_survey(struct children *children)
{
	struct job_survey *survey;
	struct brood *brood, *next;
	int cause = 0;

	DL_SEARCH_SCALAR(children->broods, brood, stage, STAGE_QUEUED);
	if (!brood || children->survey)
		return;
	survey = must_calloc(1, sizeof(*survey));
	*survey = (struct job_survey){ .loop = children->setup.of_hub->loop,
				       .job_id = children->setup.of_hub->job_id,
				       .own_node =
					       must_strdup(callers_node(brood)),
				       .done = on_surveyed,
				       .owner = children };
	if (job_survey_start(survey)) {
		children->survey = survey;
	} else {
		cause = errno;
		free(survey->own_node);
		free(survey);
	}
	DL_FOREACH_SAFE(children->broods, brood, next) {
		if (brood->stage != STAGE_QUEUED)
			continue;
		brood->stage = STAGE_SURVEYING;
		if (cause) {
			refuse(brood, SPAWN_FAILED, strerror(cause));
			drop(brood);
		}
	}
}

static void end_brood(struct brood *brood, const struct report *why)
{
	brood->stage = STAGE_ENDING;
	if (brood->child)
		child_end(brood->child, why);
	else
		drop(brood);
}

static void take_request(struct children *children, const struct letter *letter)
{
	struct brood *brood = must_calloc(1, sizeof(*brood));
	struct reader body = letter->body;

	brood->children = children;
	brood->caller = letter->from;
	brood->request = take_u32(&body);
	DL_APPEND(children->broods, brood);
	children->remain = true;
	if (!spawn_decode(body, &brood->spawn)) {
		answer(brood, SPAWN_INVALID, 0);
		drop(brood);
	} else if (children->doomed || children->finished) {
		drop(brood);
	} else {
		brood->spawn.is_contained = container_is_asked_for();
		start_survey(children);
	}
}

static void take_leave(struct children *children, const struct letter *letter)
{
	struct report why =
		report_make(REPORT_FATAL, 1, "its parent has failed");
	struct reader body = letter->body;
	uint32_t request = take_u32(&body);
	struct brood *brood;

	DL_FOREACH(children->broods, brood)
		if (brood->caller.node == letter->from.node &&
		    brood->request == request)
			break;
	if (brood && take_u32(&body))
		end_brood(brood, &why);
	else if (brood)
		brood->is_let_go = true;
}

static void on_letter(void *owner, const struct letter *letter)
{
	struct children *children = owner;

	if (letter->from.step != children->setup.of_hub->step_id ||
	    letter->from.node == NODE_HUB)
		return;
	if (letter->type == LETTER_SPAWN)
		take_request(children, letter);
	else if (letter->type == LETTER_CALLER_LEFT)
		take_leave(children, letter);
}

void children_end(struct children *children, const struct report *why)
{
	struct brood *brood, *next;

	children->doomed = true;
	DL_FOREACH_SAFE(children->broods, brood, next)
		end_brood(brood, why);
}

static void on_decided(void *owner, const struct report *verdict)
{
	children_end(owner, verdict);
}

static void on_finishing(void *owner)
{
	struct children *children = owner;
	const struct report *failure =
		judge_failure(hub_judge(children->setup.hub));

	children->finished = true;
	if (failure)
		children_end(children, failure);
}

static void destroy(void *owner)
{
	struct children *children = owner;
	struct brood *brood, *next;

	if (children->survey)
		end_survey(children);
	DL_FOREACH_SAFE(children->broods, brood, next)
		free_brood(brood);
	free(children);
}

struct children *children_open(const struct children_setup *setup)
{
	struct children *children = must_calloc(1, sizeof(*children));

	children->setup = *setup;
	hub_add_service(setup->hub,
			&(struct hub_service){ .owner = children,
					       .letter = on_letter,
					       .decided = on_decided,
					       .finishing = on_finishing,
					       .destroy = destroy });
	return children;
}

bool children_remain(const struct children *children)
{
	return children->remain;
}

int children_exit_code(const struct children *children)
{
	return children->exit_code;
}
