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

static gaspi_return_t update(struct question *question, gaspi_segment_id_t id,
			     gaspi_atomic_value_t *old, gaspi_timeout_t timeout)
{
	gaspi_return_t rc = check_rank(question->rank);
	struct view *view;

	if (!rc)
		rc = check_output(old);
	if (rc)
		return rc;
	if (peers_by_rank[question->rank] &&
	    peers_by_rank[question->rank]->lost)
		return health_report();
	view = question->view = view_find(id, question->rank);
	rc = check_word(view, question->offset);
	if (rc)
		return rc;
	if (view->board && !view->open_questions)
		*old = apply_atomic(view->memory + question->offset,
				    question->type, question->operands);
	else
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
