/*
 * Letters go between any two servers or hubs of a job, by way of the hubs and
 * in order. One is five numbers (type, sender, addressee) and a body, cut into
 * frames. This does no I/O.
 */
#ifndef WIREUP_LETTER_H
#define WIREUP_LETTER_H

#include "common/sendq.h"

enum {
	LETTER_MAX = 256 * 1024 * 1024
};

/* A server, or with NODE_HUB a step's hub. */
struct party {
	uint32_t step, node;
};

enum letter_type {
	/* From a party that has gone, or all its step: a report. */
	LETTER_GONE = 1,
	LETTER_DESCRIBE,    /* to a hub */
	LETTER_DESCRIPTION, /* its step's layout */
	LETTER_FETCH,	    /* a MESSAGE_FETCH, for the running program */
	LETTER_FETCHED,	    /* a MESSAGE_FETCHED */

	/* Names. Server to its hub, and each is answered but the last. */
	LETTER_PUBLISH = 16, /* request id, a name */
	LETTER_LOOKUP,	     /* request id, a search */
	LETTER_UNPUBLISH,    /* request id, rank, key or "" for all */
	LETTER_CALL_OFF,     /* the id of a lookup, which is then answered */
	LETTER_RANK_LEFT,    /* the rank, whose program has ended */
	LETTER_NAME_RESULT,  /* request id, result, the name if one was found */
	/* Hub to hub, also to itself. */
	LETTER_WANT,	/* search id, a search */
	LETTER_OFFER,	/* search id, a name if there is one */
	LETTER_UNWANT,	/* search id, whether the offer was taken */
	LETTER_BEQUEST, /* a name that outlives its step */

	/* Collectives of several steps. Each starts with the assembly. */
	LETTER_ENTER = 32, /* server to its hub: its effect, data */
	LETTER_STEP_PART,  /* hub to hub: the data of all its nodes */
	LETTER_GATHERED,   /* hub to server: the data of all steps */
	LETTER_PROBE,	   /* hub to those who may keep it waiting */
	LETTER_BREAK_UP,   /* in any direction: why it cannot complete */
	/* A report: a rank has failed, although its step goes on. */
	LETTER_FAILURE,

	/* Spawning. Each is between a server and its own hub. */
	LETTER_SPAWN = 48,  /* request id, a struct spawn */
	LETTER_SPAWNED,	    /* request id, result, the new step */
	LETTER_CALLER_LEFT, /* request id, whether its program failed */
	LETTER_STARTED,	    /* from a spawned node: a report if it has not */

	/* The hub passes these on to all its nodes. */
	LETTER_DEATHS = 64,   /* survived deaths of the step's ranks */
	LETTER_DEATHS_ABROAD, /* a connected step, and its deaths */
	LETTER_NODE_LOST,     /* a report, whose culprit it is */
	/* Step, node, program, rank, code, range, data as libpmix packs it. */
	LETTER_EVENT,
	LETTER_EVENT_FOR_JOB, /* the same, also for the steps that it has met */

	/* To a hub: if surviving; ranks that succeeded, are excused, failed. */
	LETTER_TALLY,
	LETTER_LOG,	    /* to a hub: a topic, then descriptors and texts */
	LETTER_LIST_STEPS,  /* to a hub */
	LETTER_STEPS,	    /* the job's other running steps */
	LETTER_ERRAND,	    /* id, signal, whether it condemns, local tasks */
	LETTER_ERRAND_DONE, /* id, how each of those ranks stood */

	LETTERS_OF_STREAMS = 96,
	LETTER_STREAM = LETTERS_OF_STREAMS, /* see stream/stream.h */
};

struct letter {
	enum letter_type type;
	struct party from, to;
	/* Holding `storage` keeps `body` valid. Both may be empty. */
	struct blob *storage;
	struct reader body;
};

/* It does not hold the body, which may be NULL. */
struct letter letter_make(enum letter_type type, struct party from,
			  struct party to, struct blob *body);
/* Hands out its frames, whose payloads the callee holds to keep them. */
void letter_cut(const struct letter *letter,
		void (*send)(void *owner, enum frame_type type,
			     struct slice payload),
		void *owner);

bool frame_is_of_letter(enum frame_type type);
/*
 * Adds a frame to `*arriving`, which starts as NULL. When it returns true, the
 * letter is whole, and the caller drops its storage. A malformed or overlong
 * one is skipped.
 */
bool letter_assemble(struct blob **arriving, const struct frame *frame,
		     struct letter *letter);

#endif
