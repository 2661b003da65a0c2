/*
 * The core that the rank protocols share: the roster, and collectives and
 * messages among the step's servers. Frames go in and out; it does no I/O.
 */
#ifndef WIREUP_SERVER_H
#define WIREUP_SERVER_H

#include "common/sendq.h"
#include "server/apps.h"
#include "server/roster.h"
#include "server/waits.h"

/*
 * A rank protocol, or a service that they share, as the core calls it. All but
 * `owner` may be NULL.
 */
struct front {
	void *owner;
	/* Before the roster hears of it: the time to take in its last words. */
	void (*task_exiting)(void *owner, uint32_t task);
	/* Soon after a rank has ended in some way, or a node has gone. */
	void (*review)(void *owner);
	/*
	 * While something waits, a few times a second. Returns whether it does.
	 */
	bool (*tick)(void *owner);
	void (*list_waits)(void *owner, struct waits *waits);
	/* A message of one of these types. False when it is malformed. */
	enum message_type first_message, last_message;
	bool (*receive)(void *owner, uint32_t node, struct blob *message);
	/* Each frame that the hub sends to services, whatever its type. */
	void (*from_hub)(void *owner, const struct frame *frame);
	/* Each FRAME_STREAM. */
	void (*from_node)(void *owner, const struct frame *frame);
	/* Whether the node must stay, although its tasks have exited. */
	bool (*is_busy)(void *owner);
	/* As the server is destroyed, after libpmix has stopped. */
	void (*destroy)(void *owner);
};

/* Fronts may read these fields. */
struct server {
	const struct job *job;
	const struct layout_node *own;
	/* The namespace, and the name of the PMI store. */
	char *name;
	struct loop *loop;
	struct apps apps;
	struct roster *roster;
	struct front fronts[PROTOCOL_COUNT];
	/* Each is made on first use, by the file of that name. */
	struct post *post;
	struct names *names;
	struct steps *steps;
	struct gathers *gathers;
	struct spawner *spawner;
	struct switchboard *switchboard;
	/* Names a file of the node's topology, or is or returns NULL. */
	const char *(*topology_file)(const struct job *job);
	/* May be NULL. */
	bool (*is_zombie)(uint32_t pid);
	struct errands *errands;
	struct server_private *private;
};

typedef void frame_sender(void *owner, enum frame_type type, uint32_t node,
			  struct slice payload);

struct server *server_create(const struct job *job, struct loop *loop,
			     frame_sender *send, void *owner);
void server_destroy(struct server *server);
/* Keeps a copy. */
void server_add_service(struct server *server, const struct front *service);
/* For tests, before any collective. */
void server_tune(struct server *server, const struct tuning *tuning);
/* Takes a frame from the plugin. */
void server_receive(struct server *server, const struct frame *frame);

/*
 * Returns whether ranks that wait in vain are to get an error. When the step is
 * about to end they do not, since their complaints would bury the cause.
 */
bool server_report(struct server *server, const struct report *report);
/* Like collective_enter(). */
struct collective *server_enter(struct server *server,
				const struct subject *subject,
				struct reader data, collective_done_fn *done,
				void *waiter);
/*
 * A rank has entered a fence. If a program's first takes long, the user is
 * told.
 */
void server_fence_begun(struct server *server, enum protocol protocol,
			uint32_t program);
/* For a front to call with each outcome, and when it had entered. */
void server_fence_ended(struct server *server, const struct outcome *outcome,
			uint64_t entered_us);
void server_send(struct server *server, uint32_t node, struct blob *message);
/* Takes over the payload, of at most FRAME_PAYLOAD_MAX bytes. */
void server_tell_hub(struct server *server, enum frame_type type,
		     struct blob *payload);
/* The same for another server, past the courier and its window. */
void server_tell_node(struct server *server, uint32_t node,
		      enum frame_type type, struct blob *payload);
/* Why that node sends nothing more, or NULL. */
const struct report *server_find_gone(const struct server *server,
				      uint32_t node);
void server_give_up_on(struct server *server, uint32_t node,
		       const struct report *why);
/* Has every front reviewed: also for one that has ceased to be busy. */
void server_review_soon(struct server *server);

/* Something has begun to wait. */
void server_start_ticking(struct server *server);
/* From a tick: a rank waits for that node. Returns why in vain, or NULL. */
const struct report *server_await(struct server *server, uint32_t node);

#endif
