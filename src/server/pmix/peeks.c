#include "server/pmix/peeks.h"

#include <stdlib.h>
#include <string.h>

#include "server/pmix/archive.h"

struct peeked {
	uint32_t sent, answered;
	/* In which it was last asked ahead. */
	uint32_t round;
};

struct peeks {
	const struct pmix_host *host;
	/* By rank. */
	struct peeked *ranks;
	/* A round is for one key, between two fences. */
	uint32_t round;
	char *key;
};

struct peeks *peeks_create(const struct pmix_host *host)
{
	struct peeks *peeks = must_calloc(1, sizeof(*peeks));

	peeks->host = host;
	peeks->ranks = must_calloc(host->server->job->layout.rank_count,
				   sizeof(*peeks->ranks));
	return peeks;
}

void peeks_destroy(struct peeks *peeks)
{
	free(peeks->ranks);
	free(peeks->key);
	free(peeks);
}

static const struct account *copy_of(const struct peeks *peeks, uint32_t rank)
{
	return archive_far_account(peeks->host->archive, rank);
}

static int by_node(const void *a, const void *b, void *node_of)
{
	uint32_t first = ((const uint32_t *)node_of)[*(const uint32_t *)a];
	uint32_t second = ((const uint32_t *)node_of)[*(const uint32_t *)b];

	return (first > second) - (first < second);
}

static void ask(struct peeks *peeks, uint32_t *rank, size_t count,
		const char *key)
{
	struct server *server = peeks->host->server;
	uint32_t *node_of = server->job->layout.node_of;
	const uint32_t *end = rank + count;

	qsort_r(rank, count, sizeof(*rank), by_node, node_of);
	while (rank < end) {
		uint32_t node = node_of[*rank];
		struct blob *message = blob_create();

		blob_put_u32(message, MESSAGE_PEEK);
		blob_put_u32(message, peeks->host->program);
		blob_put_string(message, key);
		for (; rank < end && node_of[*rank] == node; rank++) {
			blob_put_u32(message, *rank);
			blob_put_u32(message, copy_of(peeks, *rank)->commit);
			peeks->ranks[*rank].sent++;
		}
		server_send(server, node, message);
		blob_drop(message);
	}
}

void peeks_ahead(struct peeks *peeks, uint32_t rank, uint32_t count,
		 const char *key)
{
	const struct job *job = peeks->host->server->job;
	uint32_t *wanted;
	size_t found = 0;

	if (!count)
		return;
	if (!peeks->key || strcmp(peeks->key, key) != 0) {
		free(peeks->key);
		peeks->key = must_strdup(key);
		peeks_renew(peeks);
	}
	wanted = must_calloc(count, sizeof(*wanted));
	while (count--) {
		rank = (rank + 1) % job->layout.rank_count;
		if (job->layout.node_of[rank] == job->node ||
		    account_has(copy_of(peeks, rank), key) ||
		    peeks->ranks[rank].round == peeks->round)
			continue;
		peeks->ranks[rank].round = peeks->round;
		wanted[found++] = rank;
	}
	ask(peeks, wanted, found, key);
	free(wanted);
}

void peeks_renew(struct peeks *peeks)
{
	peeks->round++;
}

uint32_t peeks_refresh(struct peeks *peeks, uint32_t rank)
{
	ask(peeks, &rank, 1, "");
	return peeks->ranks[rank].sent;
}

uint32_t peeks_latest(const struct peeks *peeks, uint32_t rank)
{
	return peeks->ranks[rank].sent;
}

bool peeks_is_answered(const struct peeks *peeks, uint32_t rank, uint32_t peek)
{
	return !peek || peeks->ranks[rank].answered >= peek;
}

bool peeks_take_answer(struct peeks *peeks, uint32_t node, struct blob *message,
		       void (*answered)(uint32_t rank))
{
	const struct layout *layout = &peeks->host->server->job->layout;
	struct ledger *ledger = archive_ledger(peeks->host->archive);
	struct reader reader = blob_reader(message);
	struct blob *ranks;

	take_u32(&reader);
	if (take_u32(&reader) != peeks->host->program)
		return !reader.failed;
	ranks = blob_create();
	while (reader.size && !reader.failed) {
		uint32_t rank = take_u32(&reader);
		bool has_news = take_u32(&reader);

		if (reader.failed || rank >= layout->rank_count ||
		    layout->node_of[rank] != node ||
		    (has_news &&
		     !ledger_take_statement(ledger, rank, message, &reader))) {
			reader.failed = true;
			break;
		}
		peeks->ranks[rank].answered++;
		blob_put_u32(ranks, rank);
	}
	/* Only now, so that all of them can ride on the first one's reply. */
	for (struct reader each = blob_reader(ranks); each.size;)
		answered(take_u32(&each));
	blob_drop(ranks);
	return !reader.failed;
}
