#include "server/roster.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
	/*
	 * A program's loss and its task's exit are seen apart. This is how long
	 * one waits for the other, which a wrapper script may put off for good.
	 */
	DEATH_GRACE_MS = 300,
	/*
	 * So many more for a slow slurmstepd. A task whose first thread alone
	 * has ended looks the same, for good.
	 */
	EXTRA_GRACES_MAX = 10,
};

struct attendance {
	uint32_t program;
	enum standing standing;
};

struct entry {
	struct roster *roster;
	uint32_t rank;
	struct attendance attendance[PROTOCOL_COUNT];
	bool exited;
	int wait_status;
	/* A program was lost without finalize, and that is not yet reported. */
	bool lost;
	struct timer grace;
	uint32_t extra_graces;
	/* Its place among this node's deaths, while the timer runs. */
	uint32_t turn;
	/* The step goes on after its death; that was asked for; it has come. */
	bool dispensable, condemned, has_died;
};

struct roster {
	struct roster_setup setup;
	const char *node_name;
	struct entry *entries;
	uint32_t count, exited_count, turns;
	struct report absence;
	/* An array of struct death. */
	struct blob *deaths;
};

static bool is_active(const struct entry *entry)
{
	for (int protocol = 0; protocol < PROTOCOL_COUNT; protocol++)
		if (entry->attendance[protocol].standing == STANDING_ACTIVE)
			return true;
	return false;
}

static struct report describe_death(const struct entry *entry)
{
	const char *node = entry->roster->node_name;

	if (entry->exited)
		return report_exit(entry->rank, node, entry->wait_status,
				   "before it finalized");
	return report_make(
		REPORT_FATAL, 1,
		"rank %u on %s ended before it finalized, in a script that still runs",
		entry->rank, node);
}

static void record_death(struct entry *entry)
{
	struct death death = { .rank = entry->rank,
			       .wait_status = entry->wait_status };

	for (int protocol = 0; protocol < PROTOCOL_COUNT; protocol++) {
		const struct attendance *last = &entry->attendance[protocol];

		death.missed[protocol] = (struct programs){
			last->program + (last->standing != STANDING_DEAD),
			entry->exited ? UINT32_MAX : last->program
		};
	}
	blob_put(entry->roster->deaths, &death, sizeof(death));
	entry->has_died = true;
}

static void report_death(struct entry *entry, struct report death)
{
	const struct roster_setup *setup = &entry->roster->setup;

	if (entry->dispensable) {
		record_death(entry);
		death = report_survival(&death);
	}
	setup->report(setup->owner, &death);
}

static void pronounce_dead(struct entry *entry)
{
	struct roster *roster = entry->roster;
	struct report death = describe_death(entry);

	loop_cancel(roster->setup.loop, &entry->grace);
	entry->lost = false;
	for (int protocol = 0; protocol < PROTOCOL_COUNT; protocol++)
		if (entry->exited &&
		    entry->attendance[protocol].standing == STANDING_ACTIVE)
			entry->attendance[protocol].standing = STANDING_DEAD;
	report_death(entry, death);
	roster->setup.changed(roster->setup.owner);
}

static struct entry *first_dying(const struct roster *roster)
{
	struct entry *first = NULL;

	for (uint32_t task = 0; task < roster->count; task++) {
		struct entry *entry = &roster->entries[task];

		if (timer_is_running(&entry->grace) &&
		    (!first || entry->turn < first->turn))
			first = entry;
	}
	return first;
}

/*
 * Ranks that notice a neighbour's death may be gone before that one's exit is
 * seen. They wait their turn.
 */
static void pronounce_in_turn(struct roster *roster)
{
	struct entry *entry;

	while ((entry = first_dying(roster)) && entry->lost && entry->exited)
		pronounce_dead(entry);
}

static void on_grace_over(void *owner)
{
	struct entry *entry = owner;
	const struct roster_setup *setup = &entry->roster->setup;

	if (!entry->exited && entry->extra_graces < EXTRA_GRACES_MAX &&
	    setup->awaits_reaping(setup->owner,
				  entry - entry->roster->entries)) {
		entry->extra_graces++;
		loop_after(setup->loop, &entry->grace, DEATH_GRACE_MS);
		return;
	}
	pronounce_dead(entry);
	pronounce_in_turn(entry->roster);
}

static void weigh(struct entry *entry)
{
	const struct roster_setup *setup = &entry->roster->setup;

	if (!entry->lost && !(entry->exited && is_active(entry))) {
		loop_cancel(setup->loop, &entry->grace);
	} else if (!timer_is_running(&entry->grace)) {
		entry->turn = entry->roster->turns++;
		loop_after(setup->loop, &entry->grace, DEATH_GRACE_MS);
	}
	pronounce_in_turn(entry->roster);
	setup->changed(setup->owner);
}

struct roster *roster_create(const struct roster_setup *setup)
{
	const struct job *job = setup->job;
	const struct layout_node *node = &job->layout.nodes[job->node];
	struct roster *roster = must_calloc(1, sizeof(*roster));

	roster->setup = *setup;
	roster->node_name = node->name;
	roster->count = node->rank_count;
	roster->deaths = blob_create();
	roster->entries = must_calloc(roster->count, sizeof(struct entry));
	for (uint32_t task = 0; task < roster->count; task++) {
		struct entry *entry = &roster->entries[task];

		entry->roster = roster;
		entry->rank = node->ranks[task];
		entry->dispensable = job->surviving;
		entry->grace = (struct timer){ .expired = on_grace_over,
					       .owner = entry };
	}
	return roster;
}

void roster_destroy(struct roster *roster)
{
	for (uint32_t task = 0; task < roster->count; task++)
		loop_cancel(roster->setup.loop, &roster->entries[task].grace);
	blob_drop(roster->deaths);
	free(roster->entries);
	free(roster);
}

uint32_t roster_init(struct roster *roster, uint32_t task,
		     enum protocol protocol)
{
	struct attendance *attendance =
		&roster->entries[task].attendance[protocol];

	/* The survivors are told which program has died, so before the next. */
	if (roster->entries[task].lost && roster->entries[task].dispensable)
		pronounce_dead(&roster->entries[task]);
	attendance->standing = STANDING_ACTIVE;
	roster->setup.joined(roster->setup.owner, roster->entries[task].rank);
	return ++attendance->program;
}

static void end_program(struct entry *entry, enum protocol protocol,
			enum standing how)
{
	if (entry->attendance[protocol].standing != STANDING_ACTIVE)
		return;
	entry->attendance[protocol].standing = how;
	entry->lost |= how == STANDING_DEAD;
	weigh(entry);
}

void roster_finalize(struct roster *roster, uint32_t task,
		     enum protocol protocol)
{
	end_program(&roster->entries[task], protocol, STANDING_FINALIZED);
}

void roster_abort(struct roster *roster, uint32_t task, enum protocol protocol,
		  int code, const char *message)
{
	struct entry *entry = &roster->entries[task];
	struct report report = report_make(
		REPORT_FATAL, code, "rank %u on %s aborted with code %d%s%s",
		entry->rank, roster->node_name, code, *message ? ": " : "",
		message);

	report.cause = CAUSE_ABORT;
	/* A death that came first is more likely the cause. */
	for (uint32_t other = 0; other < roster->count; other++)
		if (timer_is_running(&roster->entries[other].grace) &&
		    other != task)
			pronounce_dead(&roster->entries[other]);
	end_program(entry, protocol, STANDING_ABORTED);
	roster->setup.report(roster->setup.owner, &report);
}

void roster_lose(struct roster *roster, uint32_t task, enum protocol protocol)
{
	struct entry *entry = &roster->entries[task];
	struct report suspicion;

	/* Before other nodes can report what the death does to their ranks. */
	if (roster_is_active(roster, task, protocol) && !entry->exited &&
	    !entry->dispensable) {
		suspicion = describe_death(entry);
		suspicion.kind = REPORT_SUSPECT;
		roster->setup.report(roster->setup.owner, &suspicion);
	}
	end_program(entry, protocol, STANDING_DEAD);
}

void roster_task_exited(struct roster *roster, uint32_t task, int wait_status)
{
	struct entry *entry = &roster->entries[task];

	if (entry->exited)
		return;
	roster->exited_count++;
	entry->exited = true;
	entry->wait_status = wait_status;
	/* Other ranks may wait for it in ways that no server sees. */
	if (entry->dispensable &&
	    roster_standing(roster, task) == STANDING_NOT_STARTED)
		record_death(entry);
	weigh(entry);
}

void roster_condemn(struct roster *roster, uint32_t task)
{
	struct entry *entry = &roster->entries[task];

	if (!entry->exited)
		entry->dispensable = entry->condemned = true;
}

bool roster_is_excused(const struct roster *roster, uint32_t task)
{
	const struct entry *entry = &roster->entries[task];

	return entry->condemned ||
	       (entry->has_died && describe_death(entry).cause != CAUSE_SIGNAL);
}

void roster_hear_of_death(struct roster *roster, const struct death *death)
{
	blob_put(roster->deaths, death, sizeof(*death));
	roster->setup.changed(roster->setup.owner);
}

const struct death *roster_death(const struct roster *roster, uint32_t index)
{
	if (index >= roster->deaths->size / sizeof(struct death))
		return NULL;
	return (const struct death *)roster->deaths->data + index;
}

bool roster_exit_status(const struct roster *roster, uint32_t task,
			int *wait_status)
{
	*wait_status = roster->entries[task].wait_status;
	return roster->entries[task].exited;
}

uint32_t roster_program(const struct roster *roster, uint32_t task,
			enum protocol protocol)
{
	return roster->entries[task].attendance[protocol].program;
}

enum standing roster_standing(const struct roster *roster, uint32_t task)
{
	const struct entry *entry = &roster->entries[task];

	if (is_active(entry))
		return STANDING_ACTIVE;
	return MAX(entry->attendance[PROTOCOL_PMIX].standing,
		   entry->attendance[PROTOCOL_PMI].standing);
}

bool roster_is_active(const struct roster *roster, uint32_t task,
		      enum protocol protocol)
{
	return roster->entries[task].attendance[protocol].standing ==
	       STANDING_ACTIVE;
}

bool roster_has_active(const struct roster *roster)
{
	for (uint32_t task = 0; task < roster->count; task++)
		if (is_active(&roster->entries[task]))
			return true;
	return false;
}

bool roster_is_past(const struct roster *roster, uint32_t task,
		    enum protocol protocol, uint32_t program)
{
	uint32_t latest = roster_program(roster, task, protocol);

	if (latest < program)
		return roster->entries[task].exited;
	return latest > program || !roster_is_active(roster, task, protocol);
}

bool roster_all_are_past(const struct roster *roster, enum protocol protocol,
			 uint32_t program)
{
	for (uint32_t task = 0; task < roster->count; task++)
		if (!roster_is_past(roster, task, protocol, program))
			return false;
	return true;
}

bool roster_is_settled(const struct roster *roster)
{
	if (roster->exited_count < roster->count)
		return false;
	for (uint32_t task = 0; task < roster->count; task++)
		if (timer_is_running(&roster->entries[task].grace))
			return false;
	return true;
}

const struct report *roster_why_absent(struct roster *roster, uint32_t task,
				       enum protocol protocol, uint32_t program)
{
	const struct entry *entry = &roster->entries[task];
	const struct attendance *attendance = &entry->attendance[protocol];

	/* A death is about to be told of in its own words. */
	if (!roster_is_past(roster, task, protocol, program) ||
	    timer_is_running(&entry->grace))
		return NULL;
	if (attendance->program < program)
		roster->absence = report_exit(
			entry->rank, roster->node_name, entry->wait_status,
			"before it initialized, and other ranks wait for it");
	else if (attendance->standing == STANDING_DEAD ||
		 attendance->standing == STANDING_ABORTED)
		roster->absence = report_make(
			REPORT_FATAL, 1,
			"rank %u on %s has failed, and other ranks wait for it",
			entry->rank, roster->node_name);
	else
		roster->absence = report_make(
			REPORT_NOTICE, 1,
			"rank %u on %s has finalized, and other ranks wait for it",
			entry->rank, roster->node_name);
	if (entry->dispensable && roster->absence.kind == REPORT_FATAL) {
		roster->absence.kind = REPORT_NOTICE;
		roster->absence.cause = CAUSE_SURVIVED;
	}
	return &roster->absence;
}

static const struct report *find_dead(struct roster *roster,
				      const struct subject *subject,
				      enum protocol protocol)
{
	const struct death *death;

	for (uint32_t i = 0; (death = roster_death(roster, i)); i++) {
		if (!death_misses(death, protocol, subject->program) ||
		    !rankset_has(&subject->members, death->rank))
			continue;
		roster->absence = report_make(REPORT_NOTICE, 1,
					      "rank %u is dead", death->rank);
		roster->absence.cause = CAUSE_SURVIVED;
		return &roster->absence;
	}
	return NULL;
}

const struct report *roster_find_absent(struct roster *roster,
					const struct subject *subject)
{
	enum protocol protocol = subject->kind & UINT8_MAX;
	const struct report *why;

	if (protocol >= PROTOCOL_COUNT)
		return NULL;
	why = find_dead(roster, subject, protocol);
	for (uint32_t task = 0; task < roster->count && !why; task++)
		if (rankset_has(&subject->members, roster->entries[task].rank))
			why = roster_why_absent(roster, task, protocol,
						subject->program);
	return why;
}
