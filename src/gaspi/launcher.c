#include "gaspi/launcher.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/random.h>

#include "gaspi/arena.h"
#include "gaspi/far.h"
#include "gaspi/health.h"
#include "gaspi/near.h"
#include "gaspi/patience.h"

#define CARDS "gaspi"
/* The count of ranks is a gaspi_rank_t too. */
#define RANKS_MAX USHRT_MAX

struct card {
	uint64_t version;
	uint64_t socket_name;
	uint64_t is_debugged;
	uint8_t secret[SECRET_SIZE]; /* rank 0's is the step's */
};

struct errand {
	bool begun;
	gaspi_return_t result;
};

struct wireup *launcher;

static struct errand barrier, killing;
static unsigned int victim;

gaspi_return_t launcher_check(int result, gaspi_return_t failure)
{
	if (result == -EAGAIN)
		return GASPI_TIMEOUT;
	if (result >= 0)
		return GASPI_SUCCESS;
	engine_complain("%s", wireup_error());
	return failure;
}

gaspi_return_t launcher_join(void)
{
	int count = wireup_init(&launcher);

	if (!count)
		count = wireup_node_ranks(launcher, &engine.node_ranks);
	if (count < 0)
		return launcher_check(count, GASPI_ERR_ENV);
	engine.node_size = count;
	engine.rank = wireup_rank(launcher);
	engine.size = wireup_size(launcher);
	if (engine.size <= RANKS_MAX)
		return GASPI_SUCCESS;
	engine_complain("the step has %u ranks, but gaspi_rank_t counts to %u; "
			"start fewer ranks, with more threads",
			engine.size, RANKS_MAX);
	return GASPI_ERR_ENV;
}

static bool read_card(unsigned int rank, struct card *card)
{
	return wireup_lookup(launcher, CARDS, rank, card, sizeof(*card)) ==
		       sizeof(*card) &&
	       card->version == RECORD_VERSION;
}

gaspi_return_t launcher_exchange(uint64_t socket_name, int timeout)
{
	struct card card = {
		RECORD_VERSION, socket_name, patience_is_owed(), { 0 }
	};
	gaspi_return_t rc;

	if (getrandom(card.secret, SECRET_SIZE, 0) != SECRET_SIZE) {
		engine_complain("cannot make a secret: %s", strerror(errno));
		return GASPI_ERROR;
	}
	rc = launcher_check(
		wireup_exchange(launcher, CARDS, &card, sizeof(card), timeout),
		GASPI_ERROR);
	if (rc)
		return rc;
	if (!read_card(0, &card)) {
		engine_complain("rank 0 runs another release of this library");
		return GASPI_ERR_ENV;
	}
	memcpy(engine.secret, card.secret, SECRET_SIZE);
	return GASPI_SUCCESS;
}

uint64_t launcher_socket_of(unsigned int rank)
{
	struct card card;

	return read_card(rank, &card) ? card.socket_name : 0;
}

bool launcher_is_debugged(unsigned int rank)
{
	struct card card;

	return read_card(rank, &card) && card.is_debugged;
}

static void lose(unsigned int rank, const char *cause)
{
	/* What it sent before is still good. */
	far_poll();
	near_poll();
	health_lose(rank, cause);
}

static void take_event(const struct wireup_event *event)
{
	switch (event->type) {
	case WIREUP_CONNECTED:
	case WIREUP_ACCEPTED:
		far_take_connection(event->rank);
		break;
	case WIREUP_REFUSED:
		health_lose(event->rank, wireup_error());
		break;
	case WIREUP_SHUTDOWN:
		if (!far_take_shutdown(event->rank))
			lose(event->rank, NULL);
		break;
	case WIREUP_ABANDONED:
		lose(event->rank, "it cannot reach this rank");
		break;
	case WIREUP_DIED:
		lose(event->rank, NULL);
		if (peer_get(event->rank)->doorstep)
			arena_empty(peer_get(event->rank)->arena);
		break;
	default:
		break;
	}
}

static bool is_under_way(const struct errand *errand)
{
	return errand->begun && errand->result == GASPI_TIMEOUT;
}

static void run_errands(void)
{
	if (is_under_way(&killing))
		killing.result = launcher_check(
			wireup_kill(launcher, victim, 0), GASPI_ERROR);
	if (is_under_way(&barrier))
		barrier.result = launcher_check(wireup_barrier(launcher, 0),
						GASPI_ERROR);
}

void launcher_serve(void)
{
	bool has_news = is_under_way(&killing) || is_under_way(&barrier);
	struct wireup_event event;

	while (!wireup_next_event(launcher, 0, &event)) {
		take_event(&event);
		has_news = true;
	}
	run_errands();
	if (has_news)
		engine_announce();
}

static void begin(struct errand *errand)
{
	*errand = (struct errand){ true, GASPI_TIMEOUT };
	run_errands();
}

gaspi_return_t launcher_kill(unsigned int rank)
{
	if (!killing.begun || (victim != rank && !is_under_way(&killing))) {
		victim = rank;
		begin(&killing);
	}
	return victim == rank ? killing.result : GASPI_TIMEOUT;
}

gaspi_return_t launcher_barrier(void)
{
	if (!barrier.begun)
		begin(&barrier);
	return barrier.result;
}

void launcher_leave(void)
{
	wireup_finalize(launcher);
	launcher = NULL;
	barrier.begun = killing.begun = false;
	engine.size = 0;
}
