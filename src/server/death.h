/* A rank's death that its step survives, as every server comes to know it. */
#ifndef WIREUP_DEATH_H
#define WIREUP_DEATH_H

#include "common/insight.h"
#include "common/wire.h"

/* Empty when the last is before the first. */
struct programs {
	uint32_t first, last;
};

struct death {
	uint32_t rank;
	/* 0 while a wrapper script runs on, and for a lost node's ranks. */
	int wait_status;
	/* By protocol. A wrapper script may yet start later programs. */
	struct programs missed[PROTOCOL_COUNT];
};

/* Of a rank that misses every program. */
struct death death_for_good(uint32_t rank);
bool death_misses(const struct death *death, enum protocol protocol,
		  uint32_t program);
void death_encode(const struct death *death, struct blob *blob);
struct death death_decode(struct reader *reader);

/* As a shell has it: the exit code, or 128 plus the signal. */
int wait_status_code(int wait_status);
/* What the user is told of a failure that does not end the step. */
struct report report_survival(const struct report *failure);

#endif
