/*
 * What the ranks of one program have committed: all of it for this node's, and
 * copies of what has come from other nodes. It does no I/O.
 *
 * A rank's commits are counted from 1, and each entry has the number of the one
 * that last changed it. Whoever is up to date with one commit is thus sent only
 * what is newer, although most clients commit all their keys every time.
 */
#ifndef WIREUP_PMIX_LEDGER_H
#define WIREUP_PMIX_LEDGER_H

#include "common/layout.h"
#include "common/sendq.h"

struct ledger;

/* PMIX_LOCAL and PMIX_REMOTE. A global value is in both. */
enum audience {
	AUDIENCE_NEAR,
	AUDIENCE_FAR,
};

struct posting {
	const char *key;
	/* Tells apart the values of one key that have different qualifiers. */
	uint64_t variant;
	/* The key and the value as libpmix packs them; empty once deleted. */
	struct reader pair;
};

struct entry {
	struct posting posting;
	uint32_t commit;
	/* All of the above, as it goes to other nodes. */
	struct slice encoded;
};

struct account {
	struct entry *entries;
	uint32_t count;
	/* It has all of the commits up to this one. */
	uint32_t commit;
	/* The last one that is known to have changed a value. */
	uint32_t rewritten;
	/* Where the next search starts: keys tend to come in one order. */
	uint32_t cursor;
};

struct ledger *ledger_create(const struct layout *layout, uint32_t node);
void ledger_destroy(struct ledger *ledger);
/* Keeps only this node's ranks. */
void ledger_drop_copies(struct ledger *ledger);

/* These two are for a rank of this node. */
void ledger_begin_commit(struct ledger *ledger, uint32_t rank);
void ledger_post(struct ledger *ledger, uint32_t rank, enum audience audience,
		 const struct posting *posting);

/* An empty one where there is none. It lasts until the ledger changes. */
const struct account *ledger_account(const struct ledger *ledger, uint32_t rank,
				     enum audience audience);
/* Whether it has a value, and no doubt about it. "" asks for any commit. */
bool account_has(const struct account *account, const char *key);
/* The same, but it may be one that has changed since. */
bool account_had(const struct account *account, const char *key);
/* False for a copy that lacks a commit in which a value has changed. */
bool account_is_sound(const struct account *account);
/* Appends all of its pairs. */
void account_put_pairs(const struct account *account, struct blob *pairs);

/* Appends a statement: what a rank of this node has committed after `since`. */
void ledger_state(const struct ledger *ledger, uint32_t rank, uint32_t since,
		  struct blob *statement);
/* Takes one statement of that rank. False when it is malformed. */
bool ledger_take_statement(struct ledger *ledger, uint32_t rank,
			   struct blob *storage, struct reader *statement);

/*
 * Appends a rank's part in a fence: what no fence of all ranks has collected.
 * One that does not collect only tells other nodes if their copies are unsound.
 */
void ledger_contribute(const struct ledger *ledger, uint32_t rank,
		       bool collects, struct blob *data);
/* Takes all nodes' parts. False when one is malformed. */
bool ledger_take_fence(struct ledger *ledger, bool of_all_ranks,
		       struct blob *storage, struct reader data);

#endif
