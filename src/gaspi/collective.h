/*
 * Every collective is a reduction over a team: a barrier reduces nothing, and a
 * segment's creation joins descriptions. Only its caller moves it on.
 */
#ifndef WIREUP_GASPI_COLLECTIVE_H
#define WIREUP_GASPI_COLLECTIVE_H

#include "gaspi/letter.h"
#include "gaspi/progress.h"

/* One of each kind can be under way in a team. Threads take turns. */
enum collective_kind {
	COLLECTIVE_COMMIT,
	COLLECTIVE_BARRIER,
	COLLECTIVE_REDUCE,
	COLLECTIVE_SEGMENT,
	COLLECTIVE_KINDS,
};

struct collective {
	atomic_bool entered; /* a thread is in it, and owns the rest */
	uint32_t serial;
	uint64_t purpose; /* tells the call that began it from others */
	unsigned int round;
	bool has_sent;
	struct letter *ours; /* NULL unless it is under way */
	struct letter *theirs;
	gaspi_return_t failure;
};

/* The members of a group, under a name that all of them work out alike. */
struct team {
	uint64_t name;
	gaspi_rank_t *ranks; /* ascending */
	unsigned int size, member;
	unsigned int losses_checked;
	bool has_lost;
	struct collective collectives[COLLECTIVE_KINDS];
};

struct reduction {
	enum collective_kind kind;
	const void *input;
	size_t size;
	/*
	 * Makes the letter with the result, from those of the lower and of the
	 * higher ranks. NULL if there is no data. After GASPI_TIMEOUT it is
	 * called again; any other failure fails the collective.
	 */
	gaspi_return_t (*combine)(const struct reduction *reduction,
				  struct letter *low, struct letter *high,
				  struct letter **result);
	void *context;
};

/* Begins or resumes it. `result` may be NULL; otherwise the caller frees it. */
gaspi_return_t collective_run(struct team *team,
			      const struct reduction *reduction,
			      gaspi_timeout_t timeout, struct letter **result);

/* For bad arguments: fails it for all members, unless it is under way. */
gaspi_return_t collective_refuse(struct team *team, enum collective_kind kind,
				 gaspi_return_t failure);

/* collective_run in three steps, for a caller who has work to do before it
 * begins. */
gaspi_return_t collective_enter(struct team *team, enum collective_kind kind,
				uint64_t purpose, struct deadline *deadline);
gaspi_return_t collective_advance(struct team *team,
				  const struct reduction *reduction,
				  struct deadline *deadline,
				  struct letter **result);
/* In the place of that: fails it for all members, and waits for none. */
gaspi_return_t collective_fail(struct team *team, enum collective_kind kind,
			       gaspi_return_t failure);
void collective_leave(struct team *team, enum collective_kind kind);

/* These need the lock. */
void collective_take_letter(struct letter *letter);
void team_clear(struct team *team);
void collectives_close(void);

#endif
