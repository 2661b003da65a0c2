#include "gaspi/question.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "gaspi/health.h"
#include "gaspi/peer.h"
#include "gaspi/progress.h"

struct asked {
	struct question question;
	pthread_t thread;
	uint64_t answer;
	_Atomic gaspi_return_t result;
	struct asked *next;
};

static struct asked *timed_out;

static void take_answer(struct op *op)
{
	struct asked *asked = op->context;

	asked->answer = op->answer[0];
	if (!op->failed)
		asked->result = GASPI_SUCCESS;
	else if (op->peer->lost || !op->view)
		asked->result = GASPI_ERROR;
	else
		asked->result = GASPI_ERR_INV_SEG;
}

static void count_open(struct asked *asked, int change)
{
	if (asked->question.view)
		asked->question.view->open_questions += change;
}

static bool is_same(const struct question *a, const struct question *b)
{
	return a->type == b->type && a->rank == b->rank && a->view == b->view &&
	       a->offset == b->offset && a->operands[0] == b->operands[0] &&
	       a->operands[1] == b->operands[1] &&
	       a->description.generation == b->description.generation;
}

static struct asked *resume(const struct question *question)
{
	struct asked *asked;

	LL_FOREACH(timed_out, asked) {
		if (pthread_equal(asked->thread, pthread_self()) &&
		    is_same(&asked->question, question)) {
			LL_DELETE(timed_out, asked);
			count_open(asked, -1);
			return asked;
		}
	}
	return NULL;
}

static struct asked *begin(const struct question *question)
{
	struct asked *asked = must_calloc(1, sizeof(*asked));
	struct peer *peer = peer_get(question->rank);
	struct op *op = op_create(peer, question->type, question->view, NULL);

	if (question->view) {
		view_map(question->view);
		question->view->holders++;
	}
	asked->question = *question;
	asked->thread = pthread_self();
	asked->result = GASPI_TIMEOUT;
	op->record.offset = question->offset;
	if (question->type == RECORD_REGISTER)
		op->description = question->description;
	else
		memcpy(op->operands, question->operands, sizeof(op->operands));
	op->on_end = take_answer;
	op->context = asked;
	peer_post(op);
	peer_push(peer, SEND_NOW);
	return asked;
}

static void forget(struct asked *asked)
{
	view_release(asked->question.view);
	free(asked);
}

static gaspi_return_t is_answered(void *argument)
{
	return ((struct asked *)argument)->result;
}

gaspi_return_t ask(const struct question *question, uint64_t *answer,
		   gaspi_timeout_t timeout)
{
	struct asked *asked;
	gaspi_return_t rc;

	progress_lock();
	asked = resume(question);
	if (!asked)
		asked = begin(question);
	else if (!asked->result && peer_get(question->rank)->lost)
		asked->result = GASPI_ERROR; /* the answer is out of date */
	engine_unlock();
	rc = await(is_answered, asked, &(struct deadline){ timeout, 0 });
	if (rc == GASPI_TIMEOUT) {
		engine_lock();
		LL_PREPEND(timed_out, asked);
		count_open(asked, 1);
		engine_unlock();
		return rc;
	}
	if (!rc && answer)
		*answer = asked->answer;
	engine_lock();
	forget(asked);
	engine_unlock();
	return rc == GASPI_ERROR ? health_report() : rc;
}

void questions_close(void)
{
	struct asked *asked, *next;

	LL_FOREACH_SAFE(timed_out, asked, next)
		forget(asked);
	timed_out = NULL;
}
