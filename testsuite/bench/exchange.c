/*
 * exchange_pmix pmix WORK [BYTES [COUNT]]
 * exchange_pmi pmi1|pmi2 WORK [BYTES [COUNT]]
 *
 * The ranks of a job under the referee. In a round, each puts BYTES, fences,
 * and gets and checks values. WORK is:
 *
 *	job	one round, and nothing else
 *	round	COUNT laps of a round
 *	fence	the same, with the gets outside the lap
 *	near	the same, but the fence collects nothing; two gets
 *	all	the same, with gets from everyone
 *	barrier	a lap of COUNT empty fences
 *	members	the same, with each rank listed
 *	group	a lap of COUNT constructions of a group of that list
 *	memory, idle	a probe
 *	growth	COUNT empty fences between two probes
 */
#include "exchange.h"

#include <stdlib.h>
#include <string.h>

#include "board.h"
#include "payload.h"

#define WARM_UP_BYTES 8
#define LATENESS_US 30000

static const struct protocol *protocol;
static struct board *board;
static unsigned self, size, round_number, count = 1;
static size_t bytes = 256;
static uint8_t *payload;
/* "group" or "members", which then takes the place of each fence; or NULL. */
static const char *meeting;

static void fence(bool collect)
{
	static unsigned fences;

	board->fence_entries++;
	if (meeting && protocol->meet)
		protocol->meet(size, !strcmp(meeting, "group"));
	else
		protocol->fence(collect);
	if (board->fence_entries < ++fences * size)
		board_reject(board,
			     "rank %u left a fence before all had entered",
			     self);
}

static void put(size_t length)
{
	payload_fill(payload, length, self, ++round_number);
	protocol->put(round_number, payload, length);
}

static void get(unsigned rank, size_t length)
{
	payload_fill(payload, length, rank, round_number);
	if (!protocol->has(rank, round_number, payload, length))
		board_reject(board, "rank %u got a wrong value from rank %u",
			     self, rank);
}

static void get_all(size_t length)
{
	for (unsigned i = 1; i <= size; i++)
		get((self + i) % size, length);
}

static void get_neighbours(size_t length)
{
	get((self + 1) % size, length);
	get((self + size - 1) % size, length);
}

/* A fence that is no barrier shows only if somebody is late. */
static void test_fence(bool collect)
{
	const unsigned latecomers[] = { 0, size / 2, size - 1 };

	for (size_t i = 0; i < sizeof(latecomers) / sizeof(*latecomers); i++) {
		if (self == latecomers[i])
			usleep(LATENESS_US);
		fence(collect);
	}
}

static void play_round(size_t length, bool collect, void (*gets)(size_t))
{
	put(length);
	fence(collect);
	gets(length);
}

/*
 * The warm-up opens the launcher's links. Its values are small, because libpmix
 * sends a rank's earlier keys again with each new one.
 */
static void time_rounds(const char *name, bool collect, void (*gets)(size_t))
{
	test_fence(collect);
	play_round(WARM_UP_BYTES, collect, gets);
	board_line_up(board);
	for (unsigned i = 0; i < count; i++) {
		play_round(bytes, collect, gets);
		board_lap(board, name, 1);
	}
}

static void time_fences(void)
{
	test_fence(true);
	for (unsigned i = 0; i < count; i++) {
		board_line_up(board);
		put(bytes);
		fence(true);
		board_lap(board, "fence", 1);
		get_all(bytes);
	}
}

static void empty_fences(unsigned number)
{
	while (number--)
		fence(false);
}

static void time_barriers(void)
{
	test_fence(false);
	board_line_up(board);
	empty_fences(count);
	board_lap(board, "barrier", count);
}

static void probe_growth(void)
{
	empty_fences(count / 20);
	board_probe(board, "before");
	empty_fences(count);
	board_probe(board, "growth");
}

static void work(const char *name)
{
	if (!strcmp(name, "job")) {
		play_round(bytes, true, get_all);
	} else if (!strcmp(name, "round")) {
		time_rounds(name, true, get_all);
	} else if (!strcmp(name, "fence")) {
		time_fences();
	} else if (!strcmp(name, "near")) {
		time_rounds(name, false, get_neighbours);
	} else if (!strcmp(name, "all")) {
		time_rounds(name, false, get_all);
	} else if (!strcmp(name, "barrier")) {
		time_barriers();
	} else if (protocol->meet &&
		   (!strcmp(name, "group") || !strcmp(name, "members"))) {
		meeting = name;
		time_barriers();
	} else if (!strcmp(name, "memory") || !strcmp(name, "idle")) {
		play_round(bytes, true, get_all);
		board_probe(board, name);
	} else if (!strcmp(name, "growth")) {
		probe_growth();
	} else {
		errx(2, "no work '%s'", name);
	}
}

int main(int argc, char **argv)
{
	if (argc > 3)
		bytes = strtoul(argv[3], NULL, 10);
	if (argc > 4)
		count = strtoul(argv[4], NULL, 10);
	if (argc < 3 || argc > 5 || !count)
		errx(2, "usage: %s PROTOCOL WORK [BYTES [COUNT]]", argv[0]);
	for (protocol = protocols; protocol->name; protocol++)
		if (!strcmp(protocol->name, argv[1]))
			break;
	if (!protocol->name)
		errx(2, "no protocol '%s'", argv[1]);
	payload = malloc(bytes + WARM_UP_BYTES);
	if (!payload)
		err(1, "malloc");

	protocol->init(&self, &size);
	board = board_join(size);
	work(argv[2]);
	protocol->finalize();
	return 0;
}
