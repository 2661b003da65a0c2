/*
 * A hub's links to the hubs of its job's other steps, made on first use.
 *
 * To meet them it has an invitation delivered to each: a secret and a return
 * address, which Slurm passes on for the same user only. The invited hub calls
 * the other's port as a guest. A parent and its child are handed a link.
 */
#ifndef WIREUP_SIBLINGS_H
#define WIREUP_SIBLINGS_H

#include "common/handshake.h"
#include "common/link.h"
#include "net/office.h"

struct siblings;

enum {
	/* An inquiry's purpose, which the job and the host's step follow. */
	INQUIRY_MEET = 1
};

struct siblings_setup {
	struct loop *loop;
	uint32_t job, step;
	/* It is told of letters, and of who comes and goes. */
	struct office *office;
	uint32_t silence_limit_ms;

	void *owner;
	/*
	 * Has the job's steps invited. The order is the secret, the job, this
	 * step, and the steps to leave out. Returns a socket that will give the
	 * numbers of those who were reached, and end with UINT32_MAX; or -1.
	 */
	int (*invite)(void *owner, const struct blob *order);
	void (*tell_user)(void *owner, const char *text);
	/* After siblings_leave(): every link has ended. */
	void (*left)(void *owner);
};

/* On any link of a hub's. */
void letter_send(const struct letter *letter, struct link *link);

struct siblings *siblings_create(const struct siblings_setup *setup);
void siblings_destroy(struct siblings *siblings);
/* What guests must prove. */
const struct identity *siblings_identity(const struct siblings *siblings);

/* Takes over a non-blocking socket that leads to another step's hub. */
void siblings_adopt(struct siblings *siblings, int fd);
/* Takes an inquiry. False when it is no invitation. */
bool siblings_take_invitation(struct siblings *siblings, struct reader inquiry);

void siblings_send(struct siblings *siblings, const struct letter *letter);
void siblings_survey(struct siblings *siblings);
/* Says why this step ends. Returns whether there is a link to wait for. */
bool siblings_leave(struct siblings *siblings, const struct report *why);

#endif
