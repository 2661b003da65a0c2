#include "server/death.h"

#include <sys/wait.h>

struct death death_for_good(uint32_t rank)
{
	struct death death = { .rank = rank };

	for (int protocol = 0; protocol < PROTOCOL_COUNT; protocol++)
		death.missed[protocol].last = UINT32_MAX;
	return death;
}

bool death_misses(const struct death *death, enum protocol protocol,
		  uint32_t program)
{
	return program >= death->missed[protocol].first &&
	       program <= death->missed[protocol].last;
}

void death_encode(const struct death *death, struct blob *blob)
{
	blob_put_u32(blob, death->rank);
	blob_put_u32(blob, death->wait_status);
	for (int protocol = 0; protocol < PROTOCOL_COUNT; protocol++) {
		blob_put_u32(blob, death->missed[protocol].first);
		blob_put_u32(blob, death->missed[protocol].last);
	}
}

struct death death_decode(struct reader *reader)
{
	struct death death;

	death.rank = take_u32(reader);
	death.wait_status = (int)take_u32(reader);
	for (int protocol = 0; protocol < PROTOCOL_COUNT; protocol++) {
		death.missed[protocol].first = take_u32(reader);
		death.missed[protocol].last = take_u32(reader);
	}
	return death;
}

int wait_status_code(int wait_status)
{
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status)
					: WEXITSTATUS(wait_status);
}

struct report report_survival(const struct report *failure)
{
	struct report notice =
		report_make(REPORT_NOTICE, failure->exit_code,
			    "%s; the step goes on", failure->text);

	notice.cause = failure->cause;
	return notice;
}
