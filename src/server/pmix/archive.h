/*
 * Keeps the ledgers of the program that runs and of those that have ended, and
 * answers other nodes and steps that ask for this node's ranks' data.
 */
#ifndef WIREUP_PMIX_ARCHIVE_H
#define WIREUP_PMIX_ARCHIVE_H

#include "server/pmix/ledger.h"
#include "server/server.h"

enum {
	/*
	 * A rank's first commit is awaited for as long as it takes. A key that
	 * is not in it may never come, and without a PMIX_TIMEOUT gets this
	 * long.
	 */
	LATE_KEY_PATIENCE_MS = 5000
};

struct archive;

/* It serves from now on, also before any rank here speaks PMIx. */
struct archive *archive_create(struct server *server);

/* The running program's. */
struct ledger *archive_ledger(struct archive *archive);
/* In it: what the rank has given to other nodes, as far as it is here. */
const struct account *archive_far_account(struct archive *archive,
					  uint32_t rank);
void archive_note_commit(struct archive *archive, uint32_t task);
/* As the next program starts. */
void archive_close_program(struct archive *archive);
/* Every rank has reached the running program: drops the earlier ones. */
void archive_forget_past(struct archive *archive);

#endif
