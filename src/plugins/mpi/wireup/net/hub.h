/*
 * The hub, in srun: who listens where, who has left, and the step's verdict.
 * It also relays for nodes that cannot link to each other, and carries letters
 * to and from the job's other steps.
 */
#ifndef WIREUP_HUB_H
#define WIREUP_HUB_H

#include "common/handshake.h"
#include "common/loop.h"
#include "net/office.h"

struct hub;
struct judge;

struct hub_setup {
	struct loop *loop;
	struct identity self;
	uint32_t job_id, step_id;
	uint32_t node_count;
	/* How long Slurm may take to end a step that it has cancelled. */
	uint32_t cancel_patience_ms;

	void *owner;
	const char *(*name_of)(void *owner, uint32_t node);
	void (*tell_user)(void *owner, const char *text);
	void (*encode_layout)(void *owner, struct blob *blob);
	/* A first fence takes long: a census, to say who is awaited. */
	void (*stalled)(void *owner, const struct blob *census);
	bool (*output_is_unread)(void *owner);
	/* The nodes were told to end the step, and it still runs. */
	void (*cancel_step)(void *owner);
	/* As in siblings.h. */
	int (*invite)(void *owner, const struct blob *order);
	/* After hub_finish(): the verdict is final. */
	void (*finished)(void *owner);
};

/* Takes over a listening socket. */
struct hub *hub_create(const struct hub_setup *setup, int fd);
void hub_destroy(struct hub *hub);

/* Keeps a copy. */
void hub_add_service(struct hub *hub, const struct hub_service *service);
/* Sends a letter. Takes over the body, which may be NULL. */
void hub_send(struct hub *hub, struct party to, enum letter_type type,
	      struct blob *body);
/* For frames to a node's services. NULL unless it is up. */
struct link *hub_link(const struct hub *hub, uint32_t node);
/* Gives the judge a report, from a node or from NODE_HUB. */
void hub_hear(struct hub *hub, uint32_t node, const struct report *report);
/* Takes over a non-blocking socket that leads to another step's hub. */
void hub_adopt_link(struct hub *hub, int fd);
/*
 * Whether ranks of both steps have completed a PMIx_Connect, and then parted:
 * by PMIx_Disconnect or, as Open MPI does, by a fence that collects nothing.
 */
bool hub_has_parted(const struct hub *hub, uint32_t step);
const struct judge *hub_judge(const struct hub *hub);

/* All tasks have exited. Waits briefly for reports that are on their way. */
void hub_finish(struct hub *hub);
/* The report that ended the step, or NULL. */
const struct report *hub_verdict(const struct hub *hub);
/* Whether ranks have died, and all the others have exited with code 0. */
bool hub_has_survived(const struct hub *hub);
/* Appends the spans that nodes have sent. */
void hub_encode_spans(const struct hub *hub, struct blob *blob);

#endif
