/*
 * Answers other nodes' and steps' fetches of this node's ranks' data: from
 * libpmix for the program that runs, and from copies for those that have ended.
 */
#ifndef WIREUP_PMIX_ARCHIVE_H
#define WIREUP_PMIX_ARCHIVE_H

#include "server/server.h"

struct archive;

struct archive *archive_create(struct server *server);
void archive_destroy(struct archive *archive);

/* Takes a MESSAGE_FETCH. False when it is malformed. */
bool archive_take_fetch(struct archive *archive, uint32_t node,
			struct blob *message);
/* Answers the fetches that need wait no longer. */
void archive_review(struct archive *archive);

/* A task's data if it has the key by now, or NULL. The caller drops it. */
struct blob *archive_peek(struct archive *archive, uint32_t task,
			  const char *key);
void archive_note_commit(struct archive *archive, uint32_t task);
/* Copies what libpmix is about to forget, as the next program starts. */
void archive_close_program(struct archive *archive);
/* Every rank has reached the running program: drops the copies. */
void archive_forget_past(struct archive *archive);

#endif
