#include "server/gather.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "server/post.h"

struct gather {
	struct gather *prev, *next;
	/* The encoded assembly. */
	struct blob *key;
	/* NULL while it is abandoned. */
	collective_done_fn *done;
	void *waiter;
	/* The result of one that is abandoned, once that has come. */
	struct blob *storage;
	struct reader data;
};

struct gathers {
	struct server *server;
	/* The oldest first. */
	struct gather *open;
	bool has_connected;
};

static bool starts_with(struct reader body, const struct blob *key)
{
	return body.size >= key->size &&
	       !memcmp(body.data, key->data, key->size);
}

static void drop(struct gathers *all, struct gather *gather)
{
	DL_DELETE(all->open, gather);
	blob_drop(gather->key);
	blob_drop(gather->storage);
	free(gather);
}

static void finish(struct gathers *all, struct gather *gather,
		   const struct report *failure)
{
	struct gather was = *gather;

	gather->storage = NULL;
	drop(all, gather);
	if (was.done)
		was.done(was.waiter, &(struct outcome){ .failure = failure,
							.storage = was.storage,
							.data = was.data });
	blob_drop(was.storage);
}

/* The oldest that the letter is about. Skips the assembly. */
static struct gather *take_addressee(const struct gathers *all,
				     struct reader *body)
{
	struct gather *gather;

	DL_FOREACH(all->open, gather) {
		if (!gather->storage && starts_with(*body, gather->key)) {
			take_bytes(body, gather->key->size);
			break;
		}
	}
	return gather;
}

static void take_result(struct gathers *all, const struct letter *letter)
{
	struct reader body = letter->body;
	struct gather *gather = take_addressee(all, &body);

	if (!gather)
		return;
	gather->storage = blob_hold(letter->storage);
	gather->data = body;
	if (gather->done)
		finish(all, gather, NULL);
}

static void take_break_up(struct gathers *all, const struct letter *letter)
{
	struct reader body = letter->body;
	struct gather *gather = take_addressee(all, &body);
	struct report why, notice;

	if (!gather || !report_decode(body, &why))
		return;
	notice = report_make(REPORT_NOTICE, 1,
			     "a collective with another step has failed: %s",
			     why.text);
	if (!server_report(all->server, &notice))
		return;
	finish(all, gather, &why);
	/* The hub has dropped the later ones with this assembly too. */
	take_break_up(all, letter);
}

static const struct report *find_absent(struct server *server,
					const struct rankset *members)
{
	const struct report *why = NULL;

	for (uint32_t task = 0; task < server->own->rank_count && !why;
	     task++) {
		uint32_t program =
			roster_program(server->roster, task, PROTOCOL_PMIX);

		if (rankset_has(members, server->own->ranks[task]))
			why = roster_why_absent(server->roster, task,
						PROTOCOL_PMIX, MAX(program, 1));
	}
	return why;
}

static void answer_probe(struct server *server, struct reader body)
{
	struct assembly assembly = assembly_decode(&body);
	const struct delegation *own =
		assembly_find(&assembly, server->job->step_id);
	const struct report *why =
		own && !body.failed ? find_absent(server, &own->ranks) : NULL;

	if (why) {
		struct report cause = report_make(
			REPORT_NOTICE, 1, "in step %u.%u, %s",
			server->job->job_id, server->job->step_id, why->text);
		struct blob *report = report_encode(&cause);
		struct blob *answer = blob_create();

		assembly_encode(&assembly, answer);
		blob_put(answer, report->data, report->size);
		blob_drop(report);
		post_send(server, post_own_hub(server), LETTER_BREAK_UP,
			  answer);
	}
	assembly_clear(&assembly);
}

static void on_letter(void *owner, const struct letter *letter)
{
	struct gathers *all = owner;

	if (letter->type == LETTER_GATHERED)
		take_result(all, letter);
	else if (letter->type == LETTER_BREAK_UP)
		take_break_up(all, letter);
	else if (letter->type == LETTER_PROBE)
		answer_probe(all->server, letter->body);
}

/* False when it has a result already, and so is over. */
static bool resume(struct gathers *all, struct gather *gather,
		   collective_done_fn *done, void *waiter)
{
	gather->done = done;
	gather->waiter = waiter;
	if (!gather->storage)
		return true;
	finish(all, gather, NULL);
	return false;
}

struct gather *gather_enter(struct server *server,
			    const struct assembly *assembly,
			    enum assembly_effect effect, struct reader data,
			    collective_done_fn *done, void *waiter)
{
	struct gathers *all = server->gathers;
	struct blob *body = blob_create();
	struct gather *gather;
	struct report why;

	assembly_encode(assembly, body);
	DL_FOREACH(all->open, gather) {
		if (!gather->done &&
		    starts_with(blob_reader(body), gather->key)) {
			blob_drop(body);
			return resume(all, gather, done, waiter) ? gather
								 : NULL;
		}
	}
	if (body->size + sizeof(uint32_t) + data.size > LETTER_MAX) {
		blob_drop(body);
		why = report_make(
			REPORT_FATAL, 1,
			"ranks on %s give a collective of several steps more than the limit of %d MiB",
			server->own->name, LETTER_MAX >> 20);
		server_report(server, &why);
		done(waiter, &(struct outcome){ .failure = &why });
		return NULL;
	}
	gather = must_calloc(1, sizeof(*gather));
	*gather = (struct gather){ .key = blob_from(body->data, body->size),
				   .done = done,
				   .waiter = waiter };
	DL_APPEND(all->open, gather);
	all->has_connected |= effect == EFFECT_BINDS;
	blob_put_u32(body, effect);
	blob_put(body, data.data, data.size);
	post_send(server, post_own_hub(server), LETTER_ENTER, body);
	return gather;
}

void gather_abandon(struct gather *gather)
{
	gather->done = NULL;
}

/* No verdict would tell connected steps of a failure that spares this one. */
static void review(void *owner)
{
	struct gathers *all = owner;
	struct server *server = all->server;
	struct rankset everyone;
	const struct report *why;

	if (!all->has_connected || !server->job->spared)
		return;
	everyone = rankset_of_all(server->job->layout.rank_count);
	why = find_absent(server, &everyone);
	if (why && why->kind == REPORT_FATAL) {
		all->has_connected = false;
		post_send(server, post_own_hub(server), LETTER_FAILURE,
			  report_encode(why));
	}
	rankset_clear(&everyone);
}

static void destroy(void *owner)
{
	struct gathers *all = owner;

	while (all->open)
		drop(all, all->open);
	free(all);
}

void gathers_open(struct server *server)
{
	struct gathers *all = must_calloc(1, sizeof(*all));

	all->server = server;
	server->gathers = all;
	server_add_service(server, &(struct front){ .owner = all,
						    .review = review,
						    .destroy = destroy });
	post_listen(server, &(struct post_listener){ .owner = all,
						     .letter = on_letter });
}
