/*
 * hub_links NODES: the CPU time that the real hub takes for each part of a
 * step. Its parent plays the nodes, over loopback, with the real dialer and
 * links.
 */
#include <err.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/link.h"
#include "common/number.h"
#include "common/tree.h"
#include "net/dialer.h"
#include "net/hub.h"
#include "net/ports.h"

enum {
	/* Fewer than a listener's queue holds. */
	CALLS_AT_ONCE = 512,
	PATIENCE_S = 300,
};

struct player {
	struct identity identity;
	struct dialer *dialer;
	struct link *link;
	struct tree tree;
};

static struct loop *loop;
static struct sockaddr_storage hub_address;
static uint32_t node_count;
static struct player *players;
/* Links or answers that have yet to come. */
static uint32_t pending;
static clockid_t hub_clock;

static void run_until_pending(uint32_t count)
{
	while (pending > count)
		loop_run(loop, true);
}

static void end_part(const char *name)
{
	static double before;
	struct timespec used;
	double ms;

	run_until_pending(0);
	clock_gettime(hub_clock, &used);
	ms = 1e3 * (double)used.tv_sec + 1e-6 * (double)used.tv_nsec;
	printf("%s=%.0f ", name, ms - before);
	before = ms;
}

static void on_frame(void *owner, const struct frame *frame)
{
	pending -= frame->type == FRAME_ADDRESS;
}

static void on_ended(void *owner, const char *why)
{
	errx(1, "the hub has closed a link");
}

static void on_linked(void *owner, int fd)
{
	struct player *player = owner;

	dialer_destroy(player->dialer);
	player->link = link_create(&(struct link_setup){
		.loop = loop, .received = on_frame, .ended = on_ended });
	link_attach(player->link, fd);
	pending--;
}

static void on_failed(void *owner, const char *why)
{
	errx(1, "cannot link to the hub: %s", why);
}

static void dial(struct player *player)
{
	pending++;
	player->dialer = dialer_create(&(struct dialer_setup){
		.loop = loop,
		.self = &player->identity,
		.peer = NODE_HUB,
		.address = hub_address,
		.patience_ms = PATIENCE_S * 1000,
		.owner = player,
		.linked = on_linked,
		.failed = on_failed,
	});
}

static void look_up(struct player *player, uint32_t node)
{
	pending++;
	link_send(player->link, FRAME_LOOKUP, node, (struct slice){ 0 });
}

static void join_tree(struct player *player)
{
	link_send_blob(player->link, FRAME_ANNOUNCE, NODE_HUB,
		       blob_of_zeros(ANNOUNCEMENT_SIZE));
	if (player != players)
		look_up(player, player->tree.parent);
}

static void join_ring(struct player *player)
{
	for (uint32_t k = 0; k < player->tree.step_count; k++)
		look_up(player, player->tree.ahead[k]);
}

static void play_part(const char *name, void (*act)(struct player *))
{
	for (uint32_t node = 0; node < node_count; node++) {
		act(&players[node]);
		run_until_pending(CALLS_AT_ONCE);
	}
	end_part(name);
}

static void play_nodes(void)
{
	struct layout layout = { .node_count = node_count,
				 .rank_count = node_count };
	struct rankset all = rankset_of_all(node_count);

	players = must_calloc(node_count, sizeof(*players));
	for (uint32_t node = 0; node < node_count; node++) {
		players[node].identity.node = node;
		tree_build(&players[node].tree, TREE_WIDTH, &layout, &all,
			   node);
	}
	play_part("links_ms", dial);
	play_part("tree_ms", join_tree);
	play_part("ring_ms", join_ring);
	putchar('\n');
}

int main(int argc, char **argv)
{
	struct rlimit files;
	int listener;
	pid_t hub;

	if (argc != 2 || !parse_u32(argv[1], &node_count) || !node_count)
		errx(2, "usage: hub_links NODES");
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	if (files.rlim_max < node_count + 64ULL ||
	    setrlimit(RLIMIT_NOFILE, &files))
		errx(1, "the hard limit of %lu open files is too low",
		     files.rlim_max);
	listener = listen_on_loopback(&hub_address);
	if (listener < 0 || sodium_init() < 0 || (hub = fork()) < 0)
		err(1, "cannot set up");
	alarm(PATIENCE_S);
	loop = loop_create();
	if (!hub) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		hub_create(&(struct hub_setup){ .loop = loop,
						.self.node = NODE_HUB,
						.node_count = node_count },
			   listener);
		for (;;)
			loop_run(loop, true);
	}
	clock_getcpuclockid(hub, &hub_clock);
	play_nodes();
	kill(hub, SIGKILL);
	waitpid(hub, NULL, 0);
	return 0;
}
