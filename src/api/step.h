/* The launcher, through PMIx: who we are, and collectives over all ranks. */
#ifndef WIREUP_API_STEP_H
#define WIREUP_API_STEP_H

#include <stdbool.h>
#include <sys/types.h>

#include "api/kills.h"
#include "api/lookups.h"
#include "api/notices.h"

/* Room for an exchange's name. With a prefix it must fit a PMIx key. */
#define STEP_NAME_SIZE 48

struct step;

int step_join(struct step **result);
void step_leave(struct step *step);

int step_rank(const struct step *step);
int step_size(const struct step *step);

/* Returns their number. The list is ascending, and stays the step's. */
int step_node_ranks(struct step *step, const int **ranks);

struct notices *step_notices(const struct step *step);
struct kills *step_kills(struct step *step);

/* Starts or continues to kill a rank: -EAGAIN until the launcher answers. */
int step_kill(struct step *step, int rank);

/* Written to whenever the launcher has said something. Watch it for edges. */
int step_fd(const struct step *step);

/*
 * Starts or continues the collective of this name, and returns -EAGAIN until it
 * has ended. One that was left under way ends first. Without data it is a
 * barrier, whose name can be used again. Dead ranks are left out.
 */
int step_collective(struct step *step, const char *name, const void *data,
		    size_t size);

/* A collective has ended, and step_collective has not yet said so. */
bool step_has_result(const struct step *step);

/* A collective may end by the clock alone, with no edge on the descriptor. */
bool step_awaits_news(const struct step *step);

bool step_has_exchanged(const struct step *step, const char *name);

/* Reads from a finished exchange, and returns the size. */
ssize_t step_lookup(struct step *step, const char *name, int rank, void *buffer,
		    size_t size);
void step_look_up_many(struct step *step, const char *name,
		       struct lookup *lookups, size_t count);

#endif
