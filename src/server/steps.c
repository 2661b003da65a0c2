#include "server/steps.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>
#include <utlist.h>

#include "common/number.h"
#include "server/post.h"

struct asker {
	struct asker *prev, *next;
	void (*done)(void *waiter, const struct layout *layout);
	void *waiter;
};

struct other_step {
	uint32_t id;
	/* Set once the layout is known. */
	struct blob *storage;
	struct layout layout;
	struct asker *askers;
	UT_hash_handle hh;
};

struct steps {
	struct other_step *by_id;
};

bool steps_parse_namespace(const struct job *job, const char *name,
			   uint32_t *step)
{
	const char *last_dot = strrchr(name, '.');
	char *expected;
	bool same;

	if (!last_dot || !parse_u32(last_dot + 1, step))
		return false;
	expected = must_format(NAMESPACE_FORMAT, job->job_id, *step);
	same = !strcmp(name, expected);
	free(expected);
	return same;
}

static struct other_step *find(const struct steps *steps, uint32_t id)
{
	struct other_step *step = NULL;

	if (steps)
		HASH_FIND(hh, steps->by_id, &id, sizeof(id), step);
	return step;
}

static void answer_askers(struct other_step *step)
{
	struct asker *askers = step->askers;
	struct asker *asker, *next;

	step->askers = NULL;
	DL_FOREACH_SAFE(askers, asker, next) {
		asker->done(asker->waiter,
			    step->storage ? &step->layout : NULL);
		free(asker);
	}
}

static void on_letter(void *owner, const struct letter *letter)
{
	struct other_step *step = find(owner, letter->from.step);
	struct reader body = letter->body;

	if (letter->type != LETTER_DESCRIPTION || !step || step->storage)
		return;
	layout_decode(&body, &step->layout);
	if (body.failed)
		layout_clear(&step->layout);
	else
		step->storage = blob_hold(letter->storage);
	answer_askers(step);
}

static void on_gone(void *owner, struct party party, const struct report *why)
{
	struct other_step *step = find(owner, party.step);

	if (step && party.node == NODE_HUB)
		answer_askers(step);
}

static void destroy(void *owner)
{
	struct steps *steps = owner;
	struct other_step *step = steps->by_id;
	struct asker *asker, *next;

	HASH_CLEAR(hh, steps->by_id);
	while (step) {
		struct other_step *later = step->hh.next;

		DL_FOREACH_SAFE(step->askers, asker, next)
			free(asker);
		layout_clear(&step->layout);
		blob_drop(step->storage);
		free(step);
		step = later;
	}
	free(steps);
}

static struct steps *steps_of(struct server *server)
{
	if (server->steps)
		return server->steps;
	server->steps = must_calloc(1, sizeof(*server->steps));
	server_add_service(server, &(struct front){ .owner = server->steps,
						    .destroy = destroy });
	post_listen(server, &(struct post_listener){ .owner = server->steps,
						     .letter = on_letter,
						     .gone = on_gone });
	return server->steps;
}

const struct layout *steps_layout(struct server *server, uint32_t step)
{
	const struct other_step *other = find(server->steps, step);

	if (step == server->job->step_id)
		return &server->job->layout;
	return other && other->storage ? &other->layout : NULL;
}

void steps_describe(struct server *server, uint32_t step,
		    void (*done)(void *waiter, const struct layout *layout),
		    void *waiter)
{
	const struct layout *layout = steps_layout(server, step);
	struct other_step *other = find(server->steps, step);
	struct asker *asker;

	if (layout) {
		done(waiter, layout);
		return;
	}
	if (!other) {
		struct steps *steps = steps_of(server);

		other = must_calloc(1, sizeof(*other));
		other->id = step;
		HASH_ADD(hh, steps->by_id, id, sizeof(step), other);
	}
	if (!other->askers)
		post_send(server, (struct party){ step, NODE_HUB },
			  LETTER_DESCRIBE, NULL);
	asker = must_calloc(1, sizeof(*asker));
	*asker = (struct asker){ .done = done, .waiter = waiter };
	DL_APPEND(other->askers, asker);
}
