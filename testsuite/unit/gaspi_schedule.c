#include "common/alloc.h"
#include "gaspi/schedule.h"
#include "harness.h"

/* The members whose parts somebody has combined. */
struct span {
	unsigned int first, end;
};

static const enum meeting_kind counterparts[][2] = {
	[MEETING_NONE] = { MEETING_NONE, MEETING_NONE },
	[MEETING_GIVE] = { MEETING_TAKE, MEETING_REPLACE },
	[MEETING_TAKE] = { MEETING_GIVE, MEETING_GIVE },
	[MEETING_SWAP] = { MEETING_SWAP, MEETING_SWAP },
	[MEETING_REPLACE] = { MEETING_GIVE, MEETING_GIVE },
};

static struct span meet(unsigned int members, unsigned int member,
			unsigned int round, const struct span *spans)
{
	struct meeting ours = schedule_meeting(members, member, round), theirs;
	struct span low, high;

	EXPECT(ours.partner < members);
	theirs = schedule_meeting(members, ours.partner, round);
	EXPECT(theirs.partner == member);
	EXPECT(theirs.kind == counterparts[ours.kind][0] ||
	       theirs.kind == counterparts[ours.kind][1]);
	if (ours.kind == MEETING_REPLACE)
		return spans[ours.partner];
	if (ours.kind == MEETING_NONE || ours.kind == MEETING_GIVE)
		return spans[member];
	low = spans[member < ours.partner ? member : ours.partner];
	high = spans[member < ours.partner ? ours.partner : member];
	EXPECT(low.end == high.first);
	return (struct span){ low.first, high.end };
}

static void check_schedule(unsigned int members)
{
	struct span *spans = must_calloc(members, sizeof(*spans));
	struct span *next = must_calloc(members, sizeof(*next));

	for (unsigned int i = 0; i < members; i++)
		spans[i] = (struct span){ i, i + 1 };
	for (unsigned int round = 0; round < schedule_rounds(members);
	     round++) {
		for (unsigned int i = 0; i < members; i++)
			next[i] = meet(members, i, round, spans);
		memcpy(spans, next, members * sizeof(*spans));
	}
	for (unsigned int i = 0; i < members; i++)
		EXPECT(spans[i].first == 0 && spans[i].end == members);
	free(spans);
	free(next);
}

TEST(all_members_get_each_part_once_and_in_order)
{
	for (unsigned int members = 1; members <= 130; members++)
		check_schedule(members);
	check_schedule(65535);
}
