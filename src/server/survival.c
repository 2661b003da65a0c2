#include "server/survival.h"

#include <signal.h>
#include <stdlib.h>

#include "server/errands.h"
#include "server/post.h"

enum {
	WATCH_MS = 500
};

struct survival {
	struct server *server;
	/* The roster's deaths that have been looked at. */
	uint32_t seen;
	/* By node: whether the hub has been told of its loss. */
	bool *reported;
	struct timer watch;
	bool tallied;
};

static bool is_local(const struct server *server, uint32_t rank)
{
	return server->job->layout.node_of[rank] == server->job->node;
}

static void announce_deaths(struct survival *survival)
{
	struct server *server = survival->server;
	const struct death *death;

	while ((death = roster_death(server->roster, survival->seen))) {
		struct blob *body;

		survival->seen++;
		if (!is_local(server, death->rank))
			continue;
		body = blob_create();
		death_encode(death, body);
		post_send(server, post_own_hub(server), LETTER_DEATHS, body);
	}
}

static void report_losses(struct survival *survival)
{
	struct server *server = survival->server;

	for (uint32_t node = 0; node < server->job->layout.node_count; node++) {
		const struct report *why = server_find_gone(server, node);
		struct report notice;

		if (!why || why->cause != CAUSE_SURVIVED ||
		    survival->reported[node])
			continue;
		survival->reported[node] = true;
		notice = report_survival(why);
		notice.cause = CAUSE_OTHER;
		notice.culprit = node;
		post_send(server, post_own_hub(server), LETTER_NODE_LOST,
			  report_encode(&notice));
	}
}

/* The survivors decide srun's exit code. */
static void send_tally(struct server *server)
{
	uint32_t excused = 0, failed = 0;
	struct blob *body = blob_create();

	for (uint32_t task = 0; task < server->own->rank_count; task++) {
		int wait_status;

		roster_exit_status(server->roster, task, &wait_status);
		if (roster_is_excused(server->roster, task))
			excused++;
		else
			failed += wait_status != 0;
	}
	blob_put_u32(body, server->job->surviving);
	blob_put_u32(body, server->own->rank_count - excused - failed);
	blob_put_u32(body, excused);
	blob_put_u32(body, failed);
	post_send(server, post_own_hub(server), LETTER_TALLY, body);
}

static bool owes_tally(void *owner)
{
	const struct survival *survival = owner;

	return !survival->tallied;
}

static void review(void *owner)
{
	struct survival *survival = owner;

	announce_deaths(survival);
	if (survival->server->job->surviving)
		report_losses(survival);
	if (!survival->tallied && roster_is_settled(survival->server->roster)) {
		survival->tallied = true;
		send_tally(survival->server);
	}
}

static void watch_next_node(void *owner)
{
	struct survival *survival = owner;
	struct server *server = survival->server;
	uint32_t count = server->job->layout.node_count;

	for (uint32_t ahead = 1; ahead < count; ahead++) {
		if (server_await(server, (server->job->node + ahead) % count))
			continue;
		loop_after(server->loop, &survival->watch, WATCH_MS);
		return;
	}
}

static void hear_of_deaths(struct server *server, struct reader body)
{
	while (body.size) {
		struct death death = death_decode(&body);

		if (body.failed || death.rank >= server->job->layout.rank_count)
			return;
		if (!is_local(server, death.rank))
			roster_hear_of_death(server->roster, &death);
	}
}

/* A node that comes back must not run beside those that took it for dead. */
static void hear_of_loss(struct survival *survival, struct reader body)
{
	struct server *server = survival->server;
	const struct layout_node *node;
	struct report why;

	if (!report_decode(body, &why) ||
	    why.culprit >= server->job->layout.node_count)
		return;
	node = &server->job->layout.nodes[why.culprit];
	if (node == server->own) {
		for (uint32_t task = 0; task < node->rank_count; task++)
			errands_signal_task(server, task, SIGKILL);
		return;
	}
	survival->reported[why.culprit] = true;
	why.cause = CAUSE_SURVIVED;
	server_give_up_on(server, why.culprit, &why);
	for (uint32_t task = 0; task < node->rank_count; task++) {
		struct death death = death_for_good(node->ranks[task]);

		roster_hear_of_death(server->roster, &death);
	}
}

static void on_letter(void *owner, const struct letter *letter)
{
	struct survival *survival = owner;

	if (letter->type == LETTER_DEATHS)
		hear_of_deaths(survival->server, letter->body);
	else if (letter->type == LETTER_NODE_LOST)
		hear_of_loss(survival, letter->body);
}

static void destroy(void *owner)
{
	struct survival *survival = owner;

	loop_cancel(survival->server->loop, &survival->watch);
	free(survival->reported);
	free(survival);
}

void survival_open(struct server *server)
{
	struct survival *survival = must_calloc(1, sizeof(*survival));

	survival->server = server;
	survival->reported =
		must_calloc(server->job->layout.node_count, sizeof(bool));
	survival->watch =
		(struct timer){ .expired = watch_next_node, .owner = survival };
	if (server->job->surviving)
		loop_after(server->loop, &survival->watch, WATCH_MS);
	server_add_service(server, &(struct front){ .owner = survival,
						    .review = review,
						    .is_busy = owes_tally,
						    .destroy = destroy });
	post_listen(server, &(struct post_listener){ .owner = survival,
						     .letter = on_letter });
}
