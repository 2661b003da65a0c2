/* `wireup feed`: a source for the input of one rank. */
#include <errno.h>
#include <getopt.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/number.h"
#include "common/stream/sources.h"
#include "inspect/inspect.h"
#include "inspect/viewer.h"

static const char usage[] =
	"Usage: wireup feed JOB.STEP --rank N [--keep-open]\n"
	"\n"
	"Copies its standard input to that of one rank of a running step, and then ends\n"
	"the rank's input. The step must have been started with WIREUP_FORWARD=1.\n"
	"\n"
	"  --rank N     the rank\n"
	"  --keep-open  leave the rank's input open, for another feed\n"
	"\n"
	"Examples:\n"
	"  echo backtrace | wireup feed 1234.0 --rank 3 --keep-open\n"
	"  echo quit | wireup feed 1234.0 --rank 3\n";

struct feed {
	struct viewer viewer;
	uint32_t rank;
	bool keeps_open;
	struct sources *sources;
	struct source *source;
	bool has_read_all;
	/* These outlast the flow. */
	bool is_acknowledged, was_taken;
};

static void on_greeted(void *owner)
{
	struct feed *feed = owner;
	const struct viewer *viewer = &feed->viewer;

	viewer_check_rank(viewer, feed->rank);
	feed->source = sources_add(feed->sources, feed->rank, TAG_STDIN);
	sources_push_to(feed->sources,
			(struct stream_peer){
				.node = viewer->layout.node_of[feed->rank],
				.flow = viewer->flow | FLOW_PUSHED,
			});
}

static void on_received(void *owner, struct stream_peer from,
			const struct stream_message *message)
{
	struct feed *feed = owner;

	sources_receive(feed->sources, from, message);
	if (!sources_have_flows(feed->sources))
		return;
	feed->is_acknowledged = sources_are_acknowledged(feed->sources);
	feed->was_taken = true;
}

static void forget(void *owner,
		   bool (*is_gone)(void *context, struct stream_peer peer),
		   void *context)
{
	const struct feed *feed = owner;

	sources_forget(feed->sources, is_gone, context);
}

static void read_input(struct feed *feed)
{
	uint8_t bytes[FRAGMENT_MAX];
	ssize_t size = read(STDIN_FILENO, bytes, sizeof(bytes));

	if (size > 0)
		source_put(feed->source, reader_of(bytes, size));
	else if (!size)
		feed->has_read_all = true;
	else if (errno != EAGAIN)
		viewer_fail(&feed->viewer, "cannot read: %s", strerror(errno));
	feed->is_acknowledged = sources_are_acknowledged(feed->sources);
}

/* Standard input may be a file, which the loop could not watch. */
static void copy(struct feed *feed)
{
	struct pollfd fds[] = { { loop_fd(feed->viewer.loop), POLLIN, 0 },
				{ STDIN_FILENO, POLLIN, 0 } };

	while (sources_have_flows(feed->sources) &&
	       !(feed->has_read_all && feed->is_acknowledged)) {
		bool may_read = feed->was_taken && !feed->has_read_all &&
				!source_is_full(feed->source);

		if (poll(fds, may_read ? 2 : 1, -1) > 0 && may_read &&
		    fds[1].revents)
			read_input(feed);
		loop_run(feed->viewer.loop, false);
	}
}

static void end_input(struct feed *feed)
{
	source_end(feed->source);
	while (!sources_are_acknowledged(feed->sources))
		loop_run(feed->viewer.loop, true);
}

/* A rank may end before it is told that there is no more. */
static bool has_lost_nothing(const struct feed *feed)
{
	struct pollfd input = { STDIN_FILENO, POLLIN, 0 };
	char byte;

	return feed->was_taken && feed->is_acknowledged &&
	       (feed->has_read_all || poll(&input, 1, 0) < 1 ||
		read(STDIN_FILENO, &byte, 1) < 1);
}

static void read_options(struct feed *feed, int argc, char **argv)
{
	static const struct option options[] = {
		{ "help", no_argument, NULL, 'h' },
		{ "keep-open", no_argument, NULL, 'k' },
		{ "rank", required_argument, NULL, 'r' },
		{ 0 },
	};
	const char *rank = NULL;
	int option;

	argv[0] = (char *)feed->viewer.command;
	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		if (option == 'h')
			exit(fputs(usage, stdout) < 0);
		if (option == '?')
			exit(EXIT_USAGE);
		feed->keeps_open |= option == 'k';
		if (option == 'r')
			rank = optarg;
	}
	if (!parse_u32(rank, &feed->rank)) {
		fputs("wireup feed: give one rank, such as --rank 3\n", stderr);
		exit(EXIT_USAGE);
	}
}

int feed_main(int argc, char **argv)
{
	struct feed feed = {
		.viewer = { .command = "wireup feed",
			    .owner = &feed,
			    .greeted = on_greeted,
			    .received = on_received,
			    .forget = forget },
		.sources = sources_create(viewer_route(&feed.viewer)),
	};
	bool succeeded;

	read_options(&feed, argc, argv);
	viewer_open(&feed.viewer, argc - optind, argv + optind);
	copy(&feed);
	succeeded = has_lost_nothing(&feed);
	if (succeeded && !feed.keeps_open)
		end_input(&feed);
	else if (!succeeded && feed.was_taken)
		viewer_warn(&feed.viewer,
			    "the input of rank %u has ended before it had all",
			    feed.rank);
	else if (!succeeded)
		viewer_warn(
			&feed.viewer,
			"rank %u takes no input: that has ended, or is a file or a terminal",
			feed.rank);
	sources_destroy(feed.sources);
	viewer_close(&feed.viewer);
	return !succeeded;
}
