#include "server/pmix/foreign.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "server/pmix/archive.h"
#include "server/pmix/members.h"
#include "server/pmix/namespace.h"
#include "server/pmix/packing.h"
#include "server/post.h"
#include "server/steps.h"

/* In a fence's data, in place of a rank: news for its own step's ledgers. */
#define FOR_OWN_STEP UINT32_MAX

struct registration {
	pmix_nspace_t name;
	/* Otherwise libpmix only knows that it has no ranks here. */
	bool has_keys;
	UT_hash_handle hh;
};

struct collected {
	/* The step, and then the rank. */
	uint64_t owner;
	struct blob *storage;
	struct reader data;
	UT_hash_handle hh;
};

struct foreign_get {
	uint32_t id;
	pmix_proc_t proc;
	struct party owner;
	uint32_t timeout_s;
	char *key;
	pmix_modex_cbfunc_t done;
	void *context;
	/* It waits for its step's layout, and must last until that comes. */
	bool is_describing;
	struct timer timeout;
	UT_hash_handle hh, by_context;
};

static struct {
	struct server *server;
	struct archive *archive;
	struct registration *registrations;
	struct collected *collected;
	struct foreign_get *sent;
	uint32_t next_id;

	/* Guards the gets that libpmix waits for. */
	pthread_mutex_t lock;
	struct foreign_get *unanswered;
} foreign = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* After a failed get from a namespace that it lacks, libpmix holds up all. */
static void register_namespace(const char *name, const struct layout *layout)
{
	struct registration *known;

	HASH_FIND_STR(foreign.registrations, name, known);
	if (known && (known->has_keys || !layout))
		return;
	if (!known) {
		known = must_calloc(1, sizeof(*known));
		PMIX_LOAD_NSPACE(known->name, name);
		HASH_ADD_STR(foreign.registrations, name, known);
	}
	known->has_keys = layout;
	namespace_register_foreign(foreign.server, name, layout);
}

void foreign_register(uint32_t step)
{
	struct server *server = foreign.server;
	pmix_proc_t proc = proc_in_step(server, step, 0);

	if (step != server->job->step_id)
		register_namespace(proc.nspace, steps_layout(server, step));
}

static struct collected *find_collected(uint32_t step, uint32_t rank)
{
	uint64_t owner = (uint64_t)step << 32 | rank;
	struct collected *found;

	HASH_FIND(hh, foreign.collected, &owner, sizeof(owner), found);
	return found;
}

static void put_part(struct blob *data, uint32_t rank, struct blob *part)
{
	blob_put_u32(data, foreign.server->job->step_id);
	blob_put_u32(data, rank);
	blob_put_u64(data, part->size);
	blob_put(data, part->data, part->size);
	blob_drop(part);
}

void foreign_contribute(uint32_t rank, bool collects, struct blob *data)
{
	const struct ledger *ledger = archive_ledger(foreign.archive);
	struct blob *part = blob_create();

	ledger_contribute(ledger, rank, false, part);
	if (part->size)
		put_part(data, FOR_OWN_STEP, blob_hold(part));
	blob_drop(part);
	if (!collects)
		return;
	part = blob_create();
	account_put_pairs(archive_far_account(foreign.archive, rank), part);
	put_part(data, rank, part);
}

void foreign_keep(struct blob *storage, struct reader collected)
{
	while (collected.size) {
		uint32_t step = take_u32(&collected);
		uint32_t rank = take_u32(&collected);
		uint64_t size = take_u64(&collected);
		const void *data = take_bytes(&collected, size);
		struct collected *kept = find_collected(step, rank);
		bool is_own = step == foreign.server->job->step_id;

		if (!collected.failed && is_own && rank == FOR_OWN_STEP)
			ledger_take_fence(archive_ledger(foreign.archive),
					  false, storage,
					  reader_of(data, size));
		if (collected.failed || is_own || rank == FOR_OWN_STEP)
			continue;
		if (!kept) {
			kept = must_calloc(1, sizeof(*kept));
			kept->owner = (uint64_t)step << 32 | rank;
			HASH_ADD(hh, foreign.collected, owner,
				 sizeof(kept->owner), kept);
		}
		blob_drop(kept->storage);
		kept->storage = blob_hold(storage);
		kept->data = reader_of(data, size);
	}
}

static void drop_storage(void *storage)
{
	blob_drop(storage);
}

static void answer(struct foreign_get *get, pmix_status_t status,
		   struct blob *storage, struct reader data)
{
	if (!get->done)
		return;
	pthread_mutex_lock(&foreign.lock);
	HASH_DELETE(by_context, foreign.unanswered, get);
	pthread_mutex_unlock(&foreign.lock);
	get->done(status, (const char *)data.data, data.size, get->context,
		  storage ? drop_storage : NULL,
		  storage ? blob_hold(storage) : NULL);
	get->done = NULL;
}

static void finish(struct foreign_get *get, pmix_status_t status)
{
	answer(get, status, NULL, (struct reader){ 0 });
	loop_cancel(foreign.server->loop, &get->timeout);
	if (get->is_describing)
		return;
	/* NOLINTNEXTLINE(*.Malloc): the table goes only with its last entry */
	HASH_DEL(foreign.sent, get);
	free(get->key);
	free(get);
}

static void on_timeout(void *owner)
{
	struct foreign_get *get = owner;

	register_namespace(get->proc.nspace, NULL);
	finish(get, PMIX_ERR_TIMEOUT);
}

static void ask(struct foreign_get *get)
{
	struct blob *body = blob_create();

	blob_put_u32(body, MESSAGE_FETCH);
	blob_put_u32(body, get->id);
	blob_put_u32(body, 0);
	blob_put_u32(body, get->proc.rank);
	blob_put_u32(body, 0);
	blob_put_u32(body, get->timeout_s);
	/* The owner would wait in vain for one of the host's own keys. */
	blob_put_string(body,
			PMIX_CHECK_RESERVED_KEY(get->key) ? "" : get->key);
	post_send(foreign.server, get->owner, LETTER_FETCH, body);
}

static void serve(struct foreign_get *get, const struct layout *layout)
{
	const struct collected *kept =
		find_collected(get->owner.step, get->proc.rank);

	get->owner.node = layout->node_of[get->proc.rank];
	if (!kept || !*get->key ||
	    !memmem(kept->data.data, kept->data.size, get->key,
		    strlen(get->key) + 1)) {
		ask(get);
		return;
	}
	answer(get, PMIX_SUCCESS, kept->storage, kept->data);
	finish(get, PMIX_SUCCESS);
}

static void on_described(void *waiter, const struct layout *layout)
{
	struct foreign_get *get = waiter;

	get->is_describing = false;
	if (get->done)
		register_namespace(get->proc.nspace, layout);
	if (get->done && layout && get->proc.rank < layout->rank_count)
		serve(get, layout);
	else if (layout && get->proc.rank == PMIX_RANK_WILDCARD)
		finish(get, PMIX_SUCCESS);
	else
		finish(get, PMIX_ERR_NOT_FOUND);
}

static void start_get(void *context)
{
	struct foreign_get *get = context;

	get->id = foreign.next_id++;
	get->is_describing = true;
	get->timeout = (struct timer){ .expired = on_timeout, .owner = get };
	HASH_ADD(hh, foreign.sent, id, sizeof(get->id), get);
	if (get->timeout_s)
		loop_after(foreign.server->loop, &get->timeout,
			   get->timeout_s * 1000ULL);
	if (steps_parse_namespace(foreign.server->job, get->proc.nspace,
				  &get->owner.step))
		steps_describe(foreign.server, get->owner.step, on_described,
			       get);
	else
		on_described(get, NULL);
}

/* Its ranks', its servers', or none. */
static bool is_of_this_step(const char *name)
{
	size_t length = strlen(foreign.server->name);

	return !*name || (!strncmp(name, foreign.server->name, length) &&
			  (!name[length] || name[length] == '.'));
}

/* Registering a namespace makes libpmix repeat its open requests. */
static pmix_status_t on_get(const pmix_proc_t *proc, const pmix_info_t infos[],
			    size_t count, pmix_modex_cbfunc_t done,
			    void *context)
{
	const char *key = infos_string(infos, count, PMIX_REQUIRED_KEY);
	struct foreign_get *get;

	/* Refusing it at once would make libpmix free the request twice. */
	if (is_of_this_step(proc->nspace)) {
		done(PMIX_ERR_NOT_FOUND, NULL, 0, context, NULL, NULL);
		return PMIX_SUCCESS;
	}
	pthread_mutex_lock(&foreign.lock);
	HASH_FIND(by_context, foreign.unanswered, &context, sizeof(context),
		  get);
	if (!get) {
		get = must_calloc(1, sizeof(*get));
		*get = (struct foreign_get){
			.proc = *proc,
			.timeout_s = infos_number(infos, count, PMIX_TIMEOUT),
			.key = must_strdup(key ? key : ""),
			.done = done,
			.context = context,
		};
		HASH_ADD(by_context, foreign.unanswered, context,
			 sizeof(context), get);
		upcall_post_work(start_get, get);
	}
	pthread_mutex_unlock(&foreign.lock);
	return PMIX_SUCCESS;
}

static void on_letter(void *owner, const struct letter *letter)
{
	struct reader body = letter->body;
	struct foreign_get *get;
	uint32_t id;

	take_u32(&body);
	id = take_u32(&body);
	if (letter->type != LETTER_FETCHED || body.failed)
		return;
	HASH_FIND(hh, foreign.sent, &id, sizeof(id), get);
	if (!get)
		return;
	if (body.size)
		answer(get, PMIX_SUCCESS, letter->storage, body);
	finish(get, PMIX_ERR_NOT_FOUND);
}

static void on_gone(void *owner, struct party party, const struct report *why)
{
	struct foreign_get *get, *next;

	HASH_ITER(hh, foreign.sent, get, next)
		if (!get->is_describing && get->owner.step == party.step &&
		    (party.node == NODE_HUB || party.node == get->owner.node))
			finish(get, PMIX_ERR_UNREACH);
}

static void forget_collected(void)
{
	struct collected *kept = foreign.collected;

	HASH_CLEAR(hh, foreign.collected);
	while (kept) {
		struct collected *next = kept->hh.next;

		blob_drop(kept->storage);
		free(kept);
		kept = next;
	}
}

void foreign_forget_all(void)
{
	struct registration *known = foreign.registrations;
	struct foreign_get *get, *next;

	HASH_ITER(hh, foreign.sent, get, next)
		finish(get, PMIX_ERR_UNREACH);
	forget_collected();
	HASH_CLEAR(hh, foreign.registrations);
	while (known) {
		struct registration *later = known->hh.next;

		PMIx_server_deregister_nspace(known->name, NULL, NULL);
		free(known);
		known = later;
	}
}

void foreign_open(const struct pmix_host *host)
{
	foreign.server = host->server;
	foreign.archive = host->archive;
	host->module->direct_modex = on_get;
	post_listen(host->server, &(struct post_listener){ .letter = on_letter,
							   .gone = on_gone });
}
