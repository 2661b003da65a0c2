/*
 * A call that waits for a peer's answer. After a timeout the question stays
 * asked, and the same thread's next call with the same one waits on for it: an
 * atomic that is repeated until it succeeds happens once.
 */
#ifndef WIREUP_GASPI_QUESTION_H
#define WIREUP_GASPI_QUESTION_H

#include "gaspi/op.h"

struct question {
	enum record_type type;
	gaspi_rank_t rank;
	struct view *view; /* may be NULL */
	uint64_t offset;
	uint64_t operands[2];
	struct description description; /* to register */
};

/* A refusal gives GASPI_ERR_INV_SEG. `answer` may be NULL. */
gaspi_return_t ask(const struct question *question, uint64_t *answer,
		   gaspi_timeout_t timeout);
/* After peers_close. */
void questions_close(void);

#endif
