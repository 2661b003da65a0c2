/*
 * When two requests cross, the lower rank's wins. The higher rank drops its own
 * and accepts, and its acceptance marks the dropped request as stale. Until
 * then the lower rank holds that request, and so still has it if its own fails.
 */
#include "api/arbiter.h"

static enum verdict arbitrate_crossing(const struct handshake *ours,
				       const struct handshake *request)
{
	/* It has accepted ours, hung up, and asks for the next connection. */
	if (request->seen >= ours->serial)
		return VERDICT_HOLD;
	return request->rank < ours->rank ? VERDICT_ACCEPT : VERDICT_HOLD;
}

enum verdict arbitrate(enum link_state state, const struct handshake *ours,
		       const struct handshake *request)
{
	if (request->serial <= ours->seen)
		return VERDICT_REJECT;
	if (request->rank == ours->rank)
		return state == LINK_DIALING && request->serial == ours->serial
			       ? VERDICT_ACCEPT
			       : VERDICT_REJECT;
	if (state == LINK_IDLE || state == LINK_FAILED)
		return VERDICT_ACCEPT;
	if (state == LINK_DIALING)
		return arbitrate_crossing(ours, request);
	return VERDICT_HOLD;
}
