/* Decides on a peer's request, so that two ranks end with one connection. */
#ifndef WIREUP_API_ARBITER_H
#define WIREUP_API_ARBITER_H

#include "api/handshake.h"

enum link_state {
	LINK_IDLE,
	LINK_FAILED,
	LINK_DIALING,
	LINK_ACCEPTING,
	LINK_UP,
	LINK_DOWN, /* the peer has left; the caller still has the endpoint */
};

enum verdict {
	VERDICT_ACCEPT, /* in place of our own request, if there is one */
	VERDICT_HOLD,	/* ask again when the state has changed */
	VERDICT_REJECT,
};

/* ours is the handshake that we would send to this peer now. */
enum verdict arbitrate(enum link_state state, const struct handshake *ours,
		       const struct handshake *request);

#endif
