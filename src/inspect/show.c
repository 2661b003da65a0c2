#include "inspect/show.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>

#include "common/insight.h"

static const struct {
	const char *words, *key;
} state_names[RANK_STATES] = {
	[RANK_NOT_CONNECTED] = { "not connected", "not_connected" },
	[RANK_CONNECTED] = { "connected", "connected" },
	[RANK_FINALIZED] = { "finalized", "finalized" },
	[RANK_FAILED] = { "failed", "failed" },
	[RANK_GONE] = { "gone", "gone" },
	[RANK_NO_ANSWER] = { "no answer", "no_answer" },
};

static const char *protocol_of(const struct fence_snapshot *fence)
{
	return (fence->subject.kind & UINT8_MAX) == PROTOCOL_PMIX ? "PMIx"
								  : "PMI";
}

/* The caller frees it. */
static char *process_text(const struct rank_snapshot *rank)
{
	static const char *const meanings[] = {
		"Rrunning",
		"Ssleeping",
		"Din a device wait",
		"Tstopped",
		"tstopped in a debugger",
		"Zended",
	};

	if (rank->exited && WIFSIGNALED(rank->wait_status))
		return must_format("killed by signal %d",
				   WTERMSIG(rank->wait_status));
	if (rank->exited)
		return must_format("exited with code %d",
				   WEXITSTATUS(rank->wait_status));
	for (size_t i = 0; i < COUNT_OF(meanings); i++)
		if (meanings[i][0] == rank->process_state)
			return must_strdup(meanings[i] + 1);
	return must_strdup("unknown");
}

/* "ranks 3-5 on n[2-3]". It clears the set; the caller frees the text. */
static char *who(const struct snapshot *snapshot, struct rankset ranks)
{
	char *numbers = ranks_text(&ranks);
	char *nodes = nodes_text(&snapshot->layout, &ranks);
	char *text = !ranks.range_count
			     ? must_strdup("no rank")
			     : must_format("rank%s %s on %s",
					   rankset_size(&ranks) > 1 ? "s" : "",
					   numbers, nodes);

	free(numbers);
	free(nodes);
	rankset_clear(&ranks);
	return text;
}

static void print_fence(const struct snapshot *snapshot,
			const struct fence_snapshot *fence)
{
	char *members = ranks_text(&fence->subject.members);
	char *awaited = who(snapshot, snapshot_awaited(snapshot, fence));

	printf("  a %s fence of ranks %s has waited %.1f s for %s\n",
	       protocol_of(fence), members, (double)fence->waited_ms / 1000,
	       awaited);
	free(members);
	free(awaited);
}

static void print_each_rank(const struct snapshot *snapshot)
{
	const struct layout *layout = &snapshot->layout;

	printf("  %7s  %-12s %8s  %-14s %s\n", "RANK", "HOST", "PID", "STATE",
	       "PROCESS");
	for (uint32_t i = 0; i < layout->rank_count; i++) {
		const struct rank_snapshot *rank = &snapshot->ranks[i];
		char *pid = rank->pid ? must_format("%u", rank->pid)
				      : must_strdup("-");
		char *process = process_text(rank);

		printf("  %7u  %-12s %8s  %-14s %s\n", i,
		       layout->nodes[layout->node_of[i]].name, pid,
		       state_names[rank->state].words, process);
		free(pid);
		free(process);
	}
}

void show_as_text(const struct snapshot *snapshot, const char *step,
		  bool each_rank)
{
	char *text = who(snapshot, rankset_of_all(snapshot->layout.rank_count));
	const struct fence_snapshot *fence;

	printf("step %s: %s\n", step, text);
	free(text);
	for (enum rank_state state = 0; state < RANK_STATES; state++) {
		struct rankset ranks = snapshot_ranks_in(snapshot, state);
		bool any = ranks.range_count;

		text = who(snapshot, ranks);
		if (any)
			printf("  %s: %s\n", state_names[state].words, text);
		free(text);
	}
	LL_FOREACH(snapshot->fences, fence)
		print_fence(snapshot, fence);
	for (uint32_t node = 0; node < snapshot->layout.node_count; node++)
		if (snapshot->faults[node])
			printf("  %s\n", snapshot->faults[node]);
	if (each_rank)
		print_each_rank(snapshot);
}

static void set_made_text(json_object *object, const char *key, char *text)
{
	json_set_text(object, key, text);
	free(text);
}

/* Clears the set. */
static void set_who(json_object *object, const struct snapshot *snapshot,
		    struct rankset ranks)
{
	set_made_text(object, "ranks", ranks_text(&ranks));
	set_made_text(object, "nodes", nodes_text(&snapshot->layout, &ranks));
	rankset_clear(&ranks);
}

static void add_each_rank(const struct snapshot *snapshot, json_object *array)
{
	const struct layout *layout = &snapshot->layout;

	for (uint32_t i = 0; i < layout->rank_count; i++) {
		const struct rank_snapshot *rank = &snapshot->ranks[i];
		json_object *object = json_append_object(array);

		json_set_number(object, "rank", i);
		json_set_text(object, "host",
			      layout->nodes[layout->node_of[i]].name);
		if (rank->pid)
			json_set_number(object, "pid", rank->pid);
		json_set_text(object, "state", state_names[rank->state].key);
		set_made_text(object, "process", process_text(rank));
	}
}

void show_as_json(const struct snapshot *snapshot, json_object *into,
		  bool each_rank)
{
	const struct fence_snapshot *fence;
	json_object *array;

	set_who(into, snapshot, rankset_of_all(snapshot->layout.rank_count));
	for (enum rank_state state = 0; state < RANK_STATES; state++)
		set_who(json_add_object(into, state_names[state].key), snapshot,
			snapshot_ranks_in(snapshot, state));
	array = json_add_array(into, "fences");
	LL_FOREACH(snapshot->fences, fence) {
		json_object *object = json_append_object(array);

		json_set_text(object, "protocol", protocol_of(fence));
		set_made_text(object, "members",
			      ranks_text(&fence->subject.members));
		json_set_number(object, "waited_ms", (int64_t)fence->waited_ms);
		set_who(json_add_object(object, "awaited"), snapshot,
			snapshot_awaited(snapshot, fence));
	}
	array = json_add_array(into, "faults");
	for (uint32_t node = 0; node < snapshot->layout.node_count; node++)
		if (snapshot->faults[node])
			json_object_array_add(
				array,
				json_object_new_string(snapshot->faults[node]));
	if (each_rank)
		add_each_rank(snapshot, json_add_array(into, "each_rank"));
}

int stalled_main(void)
{
	const struct fence_snapshot *fence, *longest = NULL;
	struct rankset missing = { 0 };
	struct snapshot snapshot;
	char *awaited;

	if (snapshot_read(&snapshot, reader_of_file(STDIN_FILENO)))
		LL_FOREACH(snapshot.fences, fence)
			if (!longest || fence->waited_ms > longest->waited_ms)
				longest = fence;
	if (longest)
		missing = snapshot_awaited(&snapshot, longest);
	/* With all ranks in it, a fence is only moving a lot of data. */
	if (missing.range_count) {
		awaited = who(&snapshot, missing);
		fprintf(stderr,
			"wireup: after %u s the first fence still waits for %s; \"wireup status --ranks\" shows more\n",
			STALL_NOTICE_S, awaited);
		free(awaited);
	}
	snapshot_clear(&snapshot);
	return EXIT_SUCCESS;
}
