/* WIREUP_TRACE: a summary, and a timeline in the Trace Event format. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <uthash.h>

#include "common/insight.h"
#include "common/wire.h"
#include "inspect/inspect.h"

enum {
	FENCES_PRINTED_MAX = 20
};

/* Times are in microseconds since the launch, on srun's clock. */
struct event {
	uint32_t node;
	enum span_kind kind;
	uint32_t id;
	int64_t start, end;
};

/* All events of one kind, or of one fence. */
struct tally {
	uint32_t id, number, count;
	const struct event *first_begun, *last_begun;
	const struct event *first_ended, *last_ended, *longest;
	UT_hash_handle hh;
};

struct trace {
	struct layout layout;
	struct event *events;
	size_t event_count;
	struct tally kinds[SPAN_KINDS];
	/* In the order in which they ended. */
	struct tally *fences;
};

/* A node's clock is set by its span that reached the hub soonest. */
static void read_events(struct trace *trace, struct reader bytes)
{
	uint32_t node_count = trace->layout.node_count;
	int64_t *offsets = must_calloc(node_count, sizeof(*offsets));
	uint64_t launch = take_u64(&bytes);

	trace->events = must_calloc(bytes.size / sizeof(struct event) + 1,
				    sizeof(struct event));
	for (uint32_t node = 0; node < node_count; node++)
		offsets[node] = INT64_MAX;
	while (bytes.size) {
		uint32_t node = take_u32(&bytes);
		uint64_t heard = take_u64(&bytes) - launch;
		struct span span = span_decode(&bytes);

		if (bytes.failed || node >= node_count)
			break;
		offsets[node] = MIN(offsets[node], (int64_t)(heard - span.end));
		trace->events[trace->event_count++] =
			(struct event){ node, span.kind, span.id,
					(int64_t)span.start,
					(int64_t)span.end };
	}
	for (size_t i = 0; i < trace->event_count; i++) {
		trace->events[i].start += offsets[trace->events[i].node];
		trace->events[i].end += offsets[trace->events[i].node];
	}
	free(offsets);
}

static int64_t duration(const struct event *event)
{
	return event->end - event->start;
}

static void count(struct tally *tally, const struct event *event)
{
	if (!tally->count++)
		tally->first_begun = tally->last_begun = tally->first_ended =
			tally->last_ended = tally->longest = event;
	if (event->start < tally->first_begun->start)
		tally->first_begun = event;
	if (event->start > tally->last_begun->start)
		tally->last_begun = event;
	if (event->end < tally->first_ended->end)
		tally->first_ended = event;
	if (event->end > tally->last_ended->end)
		tally->last_ended = event;
	if (duration(event) > duration(tally->longest))
		tally->longest = event;
}

static struct tally *fence_of(struct trace *trace, uint32_t id)
{
	struct tally *fence;

	HASH_FIND(hh, trace->fences, &id, sizeof(id), fence);
	if (!fence) {
		fence = must_calloc(1, sizeof(*fence));
		fence->id = id;
		fence->number = HASH_COUNT(trace->fences) + 1;
		HASH_ADD(hh, trace->fences, id, sizeof(id), fence);
	}
	return fence;
}

static const char *name_of(const struct trace *trace, uint32_t node)
{
	return node < trace->layout.node_count ? trace->layout.nodes[node].name
					       : "srun";
}

static double ms(int64_t microseconds)
{
	return (double)microseconds / 1000;
}

static void print_fences(const struct trace *trace)
{
	for (const struct tally *fence = trace->fences; fence;
	     fence = fence->hh.next) {
		if (fence->number > FENCES_PRINTED_MAX) {
			fprintf(stderr, "  and %u more fences\n",
				HASH_COUNT(trace->fences) - FENCES_PRINTED_MAX);
			break;
		}
		fprintf(stderr,
			"  fence %-3u first node in at %.1f, last at %.1f (%s), all out %.1f later\n",
			fence->number, ms(fence->first_begun->start),
			ms(fence->last_begun->start),
			name_of(trace, fence->last_begun->node),
			ms(fence->last_ended->end - fence->last_begun->start));
	}
}

static void print_summary(const struct trace *trace)
{
	const struct tally *launch = &trace->kinds[SPAN_LAUNCH];
	const struct tally *servers = &trace->kinds[SPAN_SERVER_START];
	const struct tally *links = &trace->kinds[SPAN_LINK];
	const struct tally *inits = &trace->kinds[SPAN_INIT];
	const struct event *slowest = trace->fences  ? trace->fences->last_begun
				      : inits->count ? inits->last_ended
						     : launch->last_ended;

	fprintf(stderr,
		"wireup: where start-up went, in ms since the launch:\n");
	if (launch->count)
		fprintf(stderr,
			"  launch    first node's tasks at %.1f, last at %.1f (%s), skew %.1f\n",
			ms(launch->first_ended->end),
			ms(launch->last_ended->end),
			name_of(trace, launch->last_ended->node),
			ms(launch->last_ended->end - launch->first_ended->end));
	if (servers->count)
		fprintf(stderr, "  servers   %u, the slowest took %.1f (%s)\n",
			servers->count, ms(duration(servers->longest)),
			name_of(trace, servers->longest->node));
	if (links->count)
		fprintf(stderr,
			"  links     %u, the slowest took %.1f (%s to %s)\n",
			links->count, ms(duration(links->longest)),
			name_of(trace, links->longest->node),
			name_of(trace, links->longest->id));
	if (inits->count)
		fprintf(stderr,
			"  init      first rank at %.1f, last at %.1f (rank %u on %s)\n",
			ms(inits->first_ended->end), ms(inits->last_ended->end),
			inits->last_ended->id,
			name_of(trace, inits->last_ended->node));
	print_fences(trace);
	if (slowest)
		fprintf(stderr, "  slowest node: %s\n",
			name_of(trace, slowest->node));
}

static char *label_of(struct trace *trace, const struct event *event)
{
	switch (event->kind) {
	case SPAN_LAUNCH:
		return must_strdup("launch");
	case SPAN_SERVER_START:
		return must_strdup("server start");
	case SPAN_LINK:
		return must_format("link to %s", name_of(trace, event->id));
	case SPAN_INIT:
		return must_format("rank %u init", event->id);
	default:
		return must_format("fence %u",
				   fence_of(trace, event->id)->number);
	}
}

/* As a pair of asynchronous events, which unlike slices may overlap. */
static void add_event(struct trace *trace, size_t index, json_object *array)
{
	const struct event *event = &trace->events[index];
	char *label = label_of(trace, event);

	for (int ending = 0; ending < 2; ending++) {
		json_object *object = json_append_object(array);

		json_set_text(object, "name", label);
		json_set_text(object, "cat", "wireup");
		json_set_text(object, "ph", ending ? "e" : "b");
		json_set_number(json_add_object(object, "id2"), "local",
				(int64_t)index + 1);
		json_set_number(object, "ts",
				MAX(0, ending ? event->end : event->start));
		json_set_number(object, "pid", event->node + 1);
		json_set_number(object, "tid", event->node + 1);
	}
	free(label);
}

static bool write_timeline(struct trace *trace, const char *name)
{
	json_object *timeline = json_object_new_object();
	json_object *array = json_add_array(timeline, "traceEvents");
	FILE *file = fopen(name, "we");
	bool written;

	for (uint32_t node = 0; node < trace->layout.node_count; node++) {
		json_object *object = json_append_object(array);

		json_set_text(object, "name", "process_name");
		json_set_text(object, "ph", "M");
		json_set_number(object, "pid", node + 1);
		json_set_text(json_add_object(object, "args"), "name",
			      name_of(trace, node));
	}
	for (size_t i = 0; i < trace->event_count; i++)
		add_event(trace, i, array);
	written =
		file && fputs(json_object_to_json_string(timeline), file) >= 0;
	written = file && !fclose(file) && written;
	json_object_put(timeline);
	return written;
}

int trace_main(const char *file)
{
	struct reader bytes = reader_of_file(STDIN_FILENO);
	/* It lasts as long as the process. */
	static struct trace trace;

	layout_decode(&bytes, &trace.layout);
	if (bytes.failed)
		return EXIT_FAILURE;
	read_events(&trace, bytes);
	for (size_t i = 0; i < trace.event_count; i++) {
		const struct event *event = &trace.events[i];

		count(event->kind == SPAN_FENCE ? fence_of(&trace, event->id)
						: &trace.kinds[event->kind],
		      event);
	}
	print_summary(&trace);
	if (write_timeline(&trace, file)) {
		fprintf(stderr, "  timeline, for Perfetto: %s\n", file);
		return EXIT_SUCCESS;
	}
	fprintf(stderr, "wireup: cannot write WIREUP_TRACE=%s: %s\n", file,
		strerror(errno));
	return EXIT_FAILURE;
}
