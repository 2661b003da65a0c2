#include "server/pmix/answers.h"

#include <stdlib.h>
#include <string.h>

#include "server/pmix/archive.h"

enum {
	/* Past this, copying takes far longer than a round trip. */
	RIDERS_MAX = 256 * 1024
};

/* The entries of an account that a reply is to hold. */
struct selection {
	uint32_t rank;
	const struct account *account;
	uint32_t since;
	/* The client has asked for it, whatever it was sent. */
	const char *key;
};

struct reply {
	const struct pmix_host *host;
	const struct call *get;
	struct line *line;
	struct blob *scratch;
};

const struct account *answers_account(const struct pmix_host *host,
				      uint32_t rank)
{
	const struct job *job = host->server->job;

	return ledger_account(archive_ledger(host->archive), rank,
			      job->layout.node_of[rank] == job->node
				      ? AUDIENCE_NEAR
				      : AUDIENCE_FAR);
}

uint32_t answers_plan(const struct pmix_host *host, const struct call *get)
{
	struct client *client = get->client;
	const char *key = get->content.name;

	client->sweep.rank_count = host->server->job->layout.rank_count;
	if (get->request.refreshes || get->request.scope || !*key) {
		sweep_end(&client->sweep);
		return 0;
	}
	if (!client->swept_key || strcmp(client->swept_key, key) != 0) {
		sweep_end(&client->sweep);
		free(client->swept_key);
		client->swept_key = must_strdup(key);
	}
	return sweep_advance(&client->sweep, get->content.procs->rank);
}

static bool is_selected(const struct selection *selection,
			const struct entry *entry)
{
	return entry->posting.pair.size &&
	       (entry->commit > selection->since ||
		!strcmp(entry->posting.key, selection->key));
}

static size_t size_of(const struct selection *selection)
{
	const struct account *account = selection->account;
	size_t size = 0;

	for (uint32_t i = 0; i < account->count; i++)
		if (is_selected(selection, &account->entries[i]))
			size += account->entries[i].posting.pair.size;
	return size;
}

/* The reply to a refresh is of one rank, and does not name it. */
static void put_owner(struct reply *reply, uint32_t rank, size_t size)
{
	if (reply->get->request.command == COMMAND_REFRESH || !size)
		return;
	reply->scratch->size = 0;
	codec_put_owner(&(struct writer){ reply->scratch,
					  reply->get->client->full_width },
			reply->host->server->name, rank, size);
	line_put(reply->line, blob_reader(reply->scratch));
}

/* A value of a type that libpmix 3 lacks is left out. */
static void put_at_full_width(struct reply *reply,
			      const struct selection *selection)
{
	const struct account *account = selection->account;
	struct blob *pairs = blob_create();

	for (uint32_t i = 0; i < account->count; i++) {
		struct body pair = { account->entries[i].posting.pair, false };

		if (is_selected(selection, &account->entries[i]))
			codec_convert_pair(&pair,
					   &(struct writer){ pairs, true });
	}
	put_owner(reply, selection->rank, pairs->size);
	line_lend(reply->line, (struct slice){ pairs, 0, pairs->size });
	blob_drop(pairs);
}

static void put(struct reply *reply, const struct selection *selection,
		size_t size)
{
	const struct account *account = selection->account;

	if (reply->get->client->full_width) {
		put_at_full_width(reply, selection);
		return;
	}
	put_owner(reply, selection->rank, size);
	for (uint32_t i = 0; i < account->count; i++) {
		const struct entry *entry = &account->entries[i];

		if (is_selected(selection, entry))
			line_lend(reply->line,
				  slice_within(entry->encoded.blob,
					       entry->posting.pair));
	}
}

static void put_riders(struct reply *reply, uint32_t rank, uint32_t offer)
{
	const struct server *server = reply->host->server;
	struct client *client = reply->get->client;
	size_t total = 0;

	while (offer--) {
		struct selection rider = { .key = "" };
		size_t size;

		rank = rider.rank = (rank + 1) % server->job->layout.rank_count;
		if (!client->is_nameless &&
		    rank == server->own->ranks[client->task])
			continue;
		rider.account = answers_account(reply->host, rank);
		rider.since = client->sent[rank];
		size = size_of(&rider);
		if (total >= RIDERS_MAX || size > RIDERS_MAX ||
		    !account_has(rider.account, reply->get->content.name)) {
			sweep_fall_short(&client->sweep, rank);
			return;
		}
		put(reply, &rider, size);
		client->sent[rank] = rider.account->commit;
		total += size;
	}
}

/* A tool may outlast a program. */
static uint32_t *sent_to(const struct pmix_host *host, struct client *client)
{
	if (client->sent_in_program != host->program) {
		client->sent_in_program = host->program;
		free(client->sent);
		client->sent = must_calloc(host->server->job->layout.rank_count,
					   sizeof(*client->sent));
	}
	return client->sent;
}

void answers_send(const struct pmix_host *host, struct call *get, uint32_t rank,
		  const struct account *account, uint32_t offer)
{
	uint32_t *sent = sent_to(host, get->client);
	bool is_usual = account == answers_account(host, rank);
	struct selection asked = { rank, account, is_usual ? sent[rank] : 0,
				   get->content.name };
	struct reply reply = { .host = host, .get = get };
	size_t size = size_of(&asked);

	/* libpmix counts a value's bytes in an int. */
	if (size > INT32_MAX) {
		call_finish(get, PMIX_ERR_OUT_OF_RESOURCE);
		return;
	}
	reply.line = call_begin_reply(get, PMIX_SUCCESS);
	if (reply.line) {
		reply.scratch = blob_create();
		put(&reply, &asked, size);
		if (is_usual)
			sent[rank] = account->commit;
		put_riders(&reply, rank, offer);
		line_send(reply.line);
		blob_drop(reply.scratch);
	}
	call_drop(get);
}
