/*
 * The server's streams: its tasks' outputs and inputs under WIREUP_FORWARD, and
 * the way of every stream's messages to and from this node, the step's other
 * nodes, its viewers and the job's other steps.
 */
#ifndef WIREUP_SWITCHBOARD_H
#define WIREUP_SWITCHBOARD_H

#include "common/stream/stream.h"
#include "server/server.h"

struct switchboard;

/* A rank protocol that follows outputs, or feeds inputs, for its ranks. */
struct stream_user {
	void *owner;
	/* For a flow that it has opened, or may have. */
	void (*receive)(void *owner, struct stream_peer from,
			const struct stream_message *message);
	/* Ends the flows of those that `is_gone` picks. */
	void (*forget)(void *owner,
		       bool (*is_gone)(void *context, struct stream_peer peer),
		       void *context);
	/* As the server is destroyed, after libpmix has stopped. */
	void (*destroy)(void *owner);
};

/*
 * Takes over the tasks' descriptors, from `first_fd` on: see ends.h. The server
 * holds it.
 */
void switchboard_open(struct server *server, int first_fd);
struct stream_route switchboard_route(struct switchboard *switchboard);
/* Each keeps a copy. */
void switchboard_set_follower(struct switchboard *switchboard,
			      struct stream_user follower);
void switchboard_set_feeder(struct switchboard *switchboard,
			    struct stream_user feeder);

#endif
