/* What hub.c and hub_services.c share. */
#ifndef WIREUP_HUB_STATE_H
#define WIREUP_HUB_STATE_H

#include "common/insight.h"
#include "net/hub.h"

enum {
	FINISH_WAIT_MS = 1000
};

struct member {
	struct hub *hub;
	struct link *link;
	/* Where it listens; NULL until it has said. */
	struct blob *announcement;
	bool settled;
	/* Whether anybody has needed its server. */
	bool wanted;
	/* Letters that came before it linked, in a link that is never up. */
	struct link *held;
	/* The one that killed all its tasks, or 0. */
	uint32_t signal;
	/* Nodes that have looked it up, as encoded numbers; NULL if none. */
	struct blob *askers;
	enum presence presence;
	/* Set once it has gone. */
	struct report *farewell;
};

struct hub {
	struct hub_setup setup;
	struct listener *listener;
	struct member *members;
	/* Linked nodes that may still report. */
	uint32_t unsettled;
	bool finishing;
	struct judge *judge;
	/* Of the first task that failed; its exit code is 0 until then. */
	struct report bad_exit;
	struct census *census;
	struct office *office;
	struct siblings *siblings;
	struct connections *connections;
	struct crier *crier;
	struct viewers *viewers;
	/* The protocol and program whose stall was last told of. */
	uint64_t last_stall;
	struct blob *spans;
	/*
	 * What nodes are told, once there is a verdict: to hold, and then to
	 * end.
	 */
	enum frame_type ending;
	uint64_t decided_at;
	int quiet_polls;
	struct timer output_poll, cancel, finish, last_wait;
};

/* Has its server started. */
void member_want(struct member *member);
/* As callbacks, whose owner is the hub. */
struct link *hub_link_of(void *owner, uint32_t node);
void hub_tell_user(void *owner, const char *text);
void hub_encode_layout(void *owner, struct blob *blob);

void hub_open_services(struct hub *hub);
/* Leads to the setup's finished(). */
void hub_finish_services(struct hub *hub);
void hub_close_services(struct hub *hub);

#endif
