/*
 * The hub's post office: it routes letters among this step's servers, other
 * steps' hubs and its own services, and tells who has gone. It does no I/O.
 */
#ifndef WIREUP_OFFICE_H
#define WIREUP_OFFICE_H

#include "common/letter.h"
#include "common/loop.h"

struct office;

/* All but `owner` may be NULL. Each is told of everything, whatever its type.
 */
struct hub_service {
	void *owner;
	/* From a node: a frame for services, or FRAME_INQUIRY. */
	void (*frame)(void *owner, uint32_t node, const struct frame *frame);
	void (*letter)(void *owner, const struct letter *letter);
	/*
	 * A node of this step or another, or with NODE_HUB a whole other step.
	 * The report is fatal for a step that has failed.
	 */
	void (*gone)(void *owner, struct party party, const struct report *why);
	/* Another step's hub is linked now. */
	void (*met)(void *owner, uint32_t step);
	/* After office_survey(): all steps that could be met have been. */
	void (*surveyed)(void *owner);
	/* The step is about to be ended. */
	void (*decided)(void *owner, const struct report *verdict);
	/* All tasks have exited: the last chance to send a letter. */
	void (*finishing)(void *owner);
	void (*destroy)(void *owner);
};

struct office_setup {
	struct loop *loop;
	uint32_t step, node_count;
	void *owner;
	void (*to_node)(void *owner, const struct letter *letter);
	/* Leads to office_lose() if there is no such step. */
	void (*to_step)(void *owner, const struct letter *letter);
	/* Leads to office_meet() for each step, and then office_surveyed(). */
	void (*survey)(void *owner);
	void (*encode_layout)(void *owner, struct blob *blob);
	/* For the judge. */
	void (*report)(void *owner, uint32_t node, const struct report *report);
};

struct office *office_create(const struct office_setup *setup);
void office_destroy(struct office *office);
const struct office_setup *office_setup(const struct office *office);
/* Keeps a copy. */
void office_add_service(struct office *office,
			const struct hub_service *service);

/* For services. Takes over the body, which may be NULL. None calls back. */
void office_send(struct office *office, struct party to, enum letter_type type,
		 struct blob *body);
void office_survey(struct office *office);
/* The other steps whose hubs are linked, the oldest first. */
const uint32_t *office_acquaintances(const struct office *office,
				     uint32_t *count);
bool office_is_acquainted(const struct office *office, uint32_t step);
/* Why that node of this step has gone, or NULL. */
const struct report *office_find_gone(const struct office *office,
				      uint32_t node);

/* What has happened. */
void office_take_frame(struct office *office, uint32_t node,
		       const struct frame *frame);
/* From another step's hub, which has vouched for `letter->from`. */
void office_take_letter(struct office *office, const struct letter *letter);
void office_meet(struct office *office, uint32_t step);
void office_surveyed(struct office *office);
/* A node of this step, or a whole other step. */
void office_lose(struct office *office, struct party party,
		 const struct report *why);
void office_decide(struct office *office, const struct report *verdict);
void office_finish(struct office *office);

#endif
