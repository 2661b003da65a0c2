/* Whoever asks, a word is changed by an atomic instruction of its own node. */
#include "gaspi/health.h"
#include "gaspi/peer.h"
#include "gaspi/profiling.h"
#include "gaspi/question.h"
#include "gaspi/statistics.h"

static gaspi_return_t check_word(const struct view *view, gaspi_offset_t offset)
{
	if (!view)
		return GASPI_ERR_INV_SEG;
	if (offset % sizeof(gaspi_atomic_value_t))
		return GASPI_ERR_UNALIGN_OFF;
	if (!is_within(&view->description, offset,
		       sizeof(gaspi_atomic_value_t)))
		return GASPI_ERR_INV_REM_OFF;
	return view->description.is_askew ? GASPI_ERR_UNALIGN_OFF
					  : GASPI_SUCCESS;
}

static bool apply_directly(const struct question *question,
			   gaspi_atomic_value_t *old)
{
	const struct view *view = question->view;

	if (!view->board || view->open_questions)
		return false;
	*old = apply_atomic(view->memory + question->offset, question->type,
			    question->operands);
	return !view_is_emptied(view);
}

static gaspi_return_t update(struct question *question, gaspi_segment_id_t id,
			     gaspi_atomic_value_t *old, gaspi_timeout_t timeout)
{
	gaspi_return_t rc = check_rank(question->rank);

	if (!rc)
		rc = check_output(old);
	if (rc)
		return rc;
	if (peers_by_rank[question->rank] &&
	    peers_by_rank[question->rank]->lost)
		return health_report();
	question->view = view_to_use(id, question->rank);
	rc = check_word(question->view, question->offset);
	if (!rc && !apply_directly(question, old))
		rc = ask(question, old, timeout);
	count_up(COUNT_ATOMICS, !rc);
	return rc;
}

gaspi_return_t pgaspi_atomic_fetch_add(gaspi_segment_id_t segment,
				       gaspi_offset_t offset, gaspi_rank_t rank,
				       gaspi_atomic_value_t addend,
				       gaspi_atomic_value_t *old,
				       gaspi_timeout_t timeout)
{
	struct question question = { .type = RECORD_FETCH_ADD,
				     .rank = rank,
				     .offset = offset,
				     .operands = { addend } };

	return update(&question, segment, old, timeout);
}
PROFILED(atomic_fetch_add);

gaspi_return_t
pgaspi_atomic_compare_swap(gaspi_segment_id_t segment, gaspi_offset_t offset,
			   gaspi_rank_t rank, gaspi_atomic_value_t expected,
			   gaspi_atomic_value_t desired,
			   gaspi_atomic_value_t *old, gaspi_timeout_t timeout)
{
	struct question question = { .type = RECORD_COMPARE_SWAP,
				     .rank = rank,
				     .offset = offset,
				     .operands = { expected, desired } };

	return update(&question, segment, old, timeout);
}
PROFILED(atomic_compare_swap);
