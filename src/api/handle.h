/* What a struct wireup holds, and the loop in which all of its calls wait. */
#ifndef WIREUP_API_HANDLE_H
#define WIREUP_API_HANDLE_H

#include "api/peers.h"
#include "api/watch.h"

enum phase {
	PHASE_JOINED,
	PHASE_OPENING,	  /* wireup_open was called: others count on a card */
	PHASE_PUBLISHING, /* the card is final */
	PHASE_LISTENING,  /* all cards are in */
	PHASE_CLOSED,
};

struct wireup {
	enum phase phase;
	struct step *step;
	struct fabric *fabric;
	struct peers *peers;	/* NULL unless we listen */
	struct failure failure; /* why we do not */
	struct card card;
	struct watch *own_watch;   /* connections and collectives */
	struct watch *queue_watch; /* the caller's queues */
};

/* Returns -EAGAIN for as long as the wait is to go on. */
typedef int condition_fn(struct wireup *wireup, void *argument);

/*
 * Serves peers and queues until the condition has a result. When the time runs
 * out it returns -EAGAIN, and the error names what was awaited.
 */
int handle_wait(struct wireup *wireup, condition_fn *condition, void *argument,
		int timeout, const char *awaited);

/* Makes wireup_fd readable if an event or a result waits for the caller. */
void handle_signal_caller(struct wireup *wireup);

int handle_check_rank(const struct wireup *wireup, int rank);

#endif
