#include "gaspi/schedule.h"

static unsigned int doublings(unsigned int members)
{
	return 31 - __builtin_clz(members);
}

unsigned int schedule_rounds(unsigned int members)
{
	return doublings(members) + 2;
}

struct meeting schedule_meeting(unsigned int members, unsigned int member,
				unsigned int round)
{
	unsigned int pairs = members - (1U << doublings(members));
	bool is_paired = member < 2 * pairs;
	bool sits_out = is_paired && member % 2 == 0;
	unsigned int seat;

	if (round == 0 && is_paired)
		return (struct meeting){ sits_out ? MEETING_GIVE : MEETING_TAKE,
					 member ^ 1 };
	if (round > doublings(members) && is_paired)
		return (struct meeting){ sits_out ? MEETING_REPLACE
						  : MEETING_GIVE,
					 member ^ 1 };
	if (round == 0 || round > doublings(members) || sits_out)
		return (struct meeting){ MEETING_NONE, member };
	seat = (is_paired ? member / 2 : member - pairs) ^ (1U << (round - 1));
	return (struct meeting){ MEETING_SWAP,
				 seat < pairs ? 2 * seat + 1 : seat + pairs };
}
