/*
 * Who meets whom in a collective: recursive doubling. Where the members are no
 * power of two, some first hand their part to the next, and get the result from
 * it at the end. All combine the same parts in the same order.
 */
#ifndef WIREUP_GASPI_SCHEDULE_H
#define WIREUP_GASPI_SCHEDULE_H

#include <stdbool.h>

enum meeting_kind {
	MEETING_NONE,
	MEETING_GIVE,	 /* send ours */
	MEETING_TAKE,	 /* combine theirs with ours */
	MEETING_SWAP,	 /* both */
	MEETING_REPLACE, /* theirs is the result */
};

struct meeting {
	enum meeting_kind kind;
	unsigned int partner;
};

/* Below 32 for any group. */
unsigned int schedule_rounds(unsigned int members);
struct meeting schedule_meeting(unsigned int members, unsigned int member,
				unsigned int round);

#endif
