/* `wireup tail`: a sink for the output of chosen ranks. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/number.h"
#include "common/stream/lines.h"
#include "common/stream/sink.h"
#include "inspect/inspect.h"
#include "inspect/viewer.h"

static const char usage[] =
	"Usage: wireup tail JOB.STEP [--ranks LIST] [--stderr] [--raw]\n"
	"\n"
	"Shows the recent output of a running step's ranks, and follows it until they\n"
	"end. Each line is whole, and starts with its rank. The step must have been\n"
	"started with WIREUP_FORWARD=1.\n"
	"\n"
	"  --ranks LIST  only these ranks, such as 3,8-11\n"
	"  --stderr      standard error in place of standard output\n"
	"  --raw         the bytes as they come, with no labels\n"
	"\n"
	"Examples:\n"
	"  wireup tail 1234.0 --ranks 3,8-11\n"
	"  wireup tail 1234.0 --ranks 0 --raw\n";

struct followed {
	struct lines lines;
	bool is_awaited;
};

struct tail {
	struct viewer viewer;
	/* The first and last rank of each range of --ranks. */
	struct blob *ranges;
	enum stream_tag tag;
	bool is_raw;
	struct sink *sink;
	/* By rank. */
	struct followed *ranks;
	uint32_t awaited;
	struct blob *text;
	bool has_missed;
};

static bool scan_rank(const char **text, uint32_t *rank)
{
	bool found;

	while (isspace((unsigned char)**text))
		++*text;
	found = scan_u32(text, rank);
	while (isspace((unsigned char)**text))
		++*text;
	return found;
}

static bool read_ranges(const char *text, struct blob *ranges)
{
	do {
		uint32_t first, last;

		if (!scan_rank(&text, &first))
			return false;
		last = first;
		if (*text == '-') {
			text++;
			if (!scan_rank(&text, &last) || last < first)
				return false;
		}
		blob_put_u32(ranges, first);
		blob_put_u32(ranges, last);
	} while (*text++ == ',');
	return !text[-1];
}

static struct rankset list_awaited(const struct tail *tail)
{
	uint32_t count = 0, all = tail->viewer.layout.rank_count;
	uint32_t *ranks = must_calloc(all, sizeof(*ranks));
	struct rankset set;

	for (uint32_t rank = 0; rank < all; rank++)
		if (tail->ranks[rank].is_awaited)
			ranks[count++] = rank;
	set = rankset_of(ranks, count);
	free(ranks);
	return set;
}

static void on_greeted(void *owner)
{
	struct tail *tail = owner;
	const struct layout *layout = &tail->viewer.layout;
	struct reader ranges = blob_reader(tail->ranges);
	struct stream_pattern pattern = { .tags = tail->tag };
	bool is_terminal = isatty(STDOUT_FILENO);

	tail->ranks = must_calloc(layout->rank_count, sizeof(*tail->ranks));
	for (uint32_t rank = 0; rank < layout->rank_count; rank++)
		tail->ranks[rank] = (struct followed){
			.lines = { .rank = rank, .for_terminal = is_terminal },
			.is_awaited = !ranges.size,
		};
	while (ranges.size) {
		uint32_t first = take_u32(&ranges), last = take_u32(&ranges);

		viewer_check_rank(&tail->viewer, last);
		for (uint32_t rank = first; rank <= last; rank++)
			tail->ranks[rank].is_awaited = true;
	}
	pattern.ranks = list_awaited(tail);
	tail->awaited = rankset_size(&pattern.ranks);
	sink_follow(tail->sink, 0, tail->viewer.flow, layout, &pattern);
	rankset_clear(&pattern.ranks);
}

static void on_received(void *owner, struct stream_peer from,
			const struct stream_message *message)
{
	struct tail *tail = owner;

	if (!sink_receive(tail->sink, from, message))
		tail->viewer.loss =
			report_make(REPORT_NOTICE, 1, "a node has broken off");
}

static void forget(void *owner,
		   bool (*is_gone)(void *context, struct stream_peer peer),
		   void *context)
{
	const struct tail *tail = owner;

	sink_forget(tail->sink, is_gone, context);
}

/* Whoever shares the descriptor may have made it non-blocking. */
static void print(const struct tail *tail, struct reader bytes)
{
	struct pollfd output = { STDOUT_FILENO, POLLOUT, 0 };

	while (bytes.size) {
		ssize_t size = write(output.fd, bytes.data, bytes.size);

		if (size >= 0)
			take_bytes(&bytes, size);
		else if (errno == EAGAIN)
			poll(&output, 1, -1);
		else
			viewer_fail(&tail->viewer, "cannot write: %s",
				    strerror(errno));
	}
}

static void show(struct tail *tail, const struct fragment *fragment)
{
	struct reader bytes = fragment->bytes;
	uint64_t missed = fragment->missed;
	struct followed *rank;

	viewer_check_rank(&tail->viewer, fragment->rank);
	rank = &tail->ranks[fragment->rank];
	if (!tail->is_raw) {
		tail->text->size = 0;
		missed = lines_take(&rank->lines, fragment, tail->text);
		bytes = blob_reader(tail->text);
	}
	if (missed && !(fragment->flags & FRAGMENT_FIRST)) {
		viewer_warn(&tail->viewer,
			    "missed %" PRIu64
			    " bytes of rank %u, which could wait no longer",
			    missed, fragment->rank);
		tail->has_missed = true;
	}
	print(tail, bytes);
	if (rank->is_awaited && (fragment->flags & FRAGMENT_LAST) &&
	    !(fragment->flags & FRAGMENT_CUT)) {
		rank->is_awaited = false;
		tail->awaited--;
	}
}

/*
 * All that has come is taken before each write, which may block: the step may
 * have ended by the next, and an answer would then reset the connection.
 */
static void follow(struct tail *tail)
{
	struct pollfd news = { loop_fd(tail->viewer.loop), POLLIN, 0 };

	while (tail->awaited &&
	       (sink_peek(tail->sink, NULL) || sink_has_flows(tail->sink))) {
		loop_run(tail->viewer.loop, !sink_peek(tail->sink, NULL));
		if (!sink_peek(tail->sink, NULL))
			continue;
		show(tail, sink_peek(tail->sink, NULL));
		while (poll(&news, 1, 0) > 0)
			loop_run(tail->viewer.loop, false);
		sink_consume(tail->sink, now_ms());
	}
}

static void tell_of_unfinished(const struct tail *tail)
{
	struct rankset ranks = list_awaited(tail);
	char *text = ranks_text(&ranks);

	viewer_warn(&tail->viewer, "missed the end of rank%s %s: %s",
		    tail->awaited > 1 ? "s" : "", text, tail->viewer.loss.text);
	free(text);
	rankset_clear(&ranks);
}

static void read_options(struct tail *tail, int argc, char **argv)
{
	static const struct option options[] = {
		{ "help", no_argument, NULL, 'h' },
		{ "ranks", required_argument, NULL, 'r' },
		{ "raw", no_argument, NULL, 'w' },
		{ "stderr", no_argument, NULL, 'e' },
		{ 0 },
	};
	int option;

	argv[0] = (char *)tail->viewer.command;
	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		if (option == 'h')
			exit(fputs(usage, stdout) < 0);
		if (option == '?')
			exit(EXIT_USAGE);
		if (option == 'r' && !read_ranges(optarg, tail->ranges)) {
			fputs("wireup tail: --ranks takes a list such as 3,8-11\n",
			      stderr);
			exit(EXIT_USAGE);
		}
		tail->is_raw |= option == 'w';
		if (option == 'e')
			tail->tag = TAG_STDERR;
	}
}

int tail_main(int argc, char **argv)
{
	struct tail tail = {
		.viewer = { .command = "wireup tail",
			    .owner = &tail,
			    .greeted = on_greeted,
			    .received = on_received,
			    .forget = forget },
		.ranges = blob_create(),
		.tag = TAG_STDOUT,
		.sink = sink_create(viewer_route(&tail.viewer)),
		.text = blob_create(),
	};

	read_options(&tail, argc, argv);
	viewer_open(&tail.viewer, argc - optind, argv + optind);
	follow(&tail);
	if (tail.awaited)
		tell_of_unfinished(&tail);
	sink_destroy(tail.sink);
	viewer_close(&tail.viewer);
	blob_drop(tail.ranges);
	blob_drop(tail.text);
	free(tail.ranks);
	return tail.awaited || tail.has_missed;
}
