/* A server's letters to and from any server or hub of the job. */
#ifndef WIREUP_POST_H
#define WIREUP_POST_H

#include "common/letter.h"
#include "server/server.h"

/* Both callbacks may be NULL. */
struct post_listener {
	void *owner;
	/* Each letter, whatever its type. */
	void (*letter)(void *owner, const struct letter *letter);
	/*
	 * A step that this server has written to, with NODE_HUB, or a node of
	 * it. It may come again after each further letter.
	 */
	void (*gone)(void *owner, struct party party, const struct report *why);
};

/* Keeps a copy. */
void post_listen(struct server *server, const struct post_listener *listener);
/* Takes over the body, which may be NULL, and is at most LETTER_MAX. */
void post_send(struct server *server, struct party to, enum letter_type type,
	       struct blob *body);
struct party post_own_hub(const struct server *server);

#endif
