/*
 * The whole format of what two ranks tell each other. A carrier delivers
 * packets in order. Each is a receipt and then records, in the byte order that
 * all of a step's nodes share.
 */
#ifndef WIREUP_GASPI_RECORD_H
#define WIREUP_GASPI_RECORD_H

#include <stdint.h>

/* Ranks of one step must agree on it. */
#define RECORD_VERSION 1

/* With a carrier's own header it is 16 KiB, which rxm sends in one piece. */
#define PACKET_SIZE (16384 - 64)

#define QUEUE_MAX 16

struct receipt {
	uint32_t applied; /* WRITE and NOTIFY records, since the start */
	uint32_t refused; /* a bit for each queue of which one was refused */
};

/* Each is about `segment` of this `generation`, unless it has no use for it. */
enum record_type {
	/* These two are counted in receipts. */
	RECORD_WRITE,  /* the payload goes to `offset` */
	RECORD_NOTIFY, /* notification `offset` becomes `value` */

	/* Questions, which are answered in order. */
	RECORD_READ,	     /* `size` bytes at `offset`, as DATA */
	RECORD_FETCH_ADD,    /* on `offset`; the payload is two operands */
	RECORD_COMPARE_SWAP, /* the same; ANSWER's `offset` is the old value */
	RECORD_PING,
	RECORD_REGISTER, /* the payload is a description */
	RECORD_ASK_KEY,	 /* ANSWER's `offset` and `size` are address and key */
	RECORD_REVOKE,	 /* answered once the key is no longer in use */

	RECORD_DATA,
	RECORD_ANSWER, /* a `value` other than 0 refuses any question */

	/*
	 * A part of a letter of `size` bytes. Its kind is in `segment`, its
	 * subject in `offset`, its number in `generation`, its flag in `value`.
	 */
	RECORD_LETTER,

	RECORD_NOTIFY_SELF, /* never sent: it follows a read */
};

struct record {
	uint8_t type;
	uint8_t segment;
	uint8_t queue;
	uint8_t epoch;	 /* of the queue */
	uint32_t length; /* of the payload, which follows at once */
	uint32_t generation;
	uint32_t value;
	uint64_t offset;
	uint64_t size;
};

enum memory_kind {
	MEMORY_SHARED,	/* in the arena, after the board */
	MEMORY_PRIVATE, /* the program's own */
	MEMORY_DEVICE,	/* which the CPU cannot touch */
};

/* What others know of a segment. */
struct description {
	uint64_t size;
	uint64_t place; /* of its board in the arena */
	uint32_t generation;
	uint32_t notifications;
	uint32_t rank;
	uint16_t id;
	uint8_t kind;
	/* Wider than they need be, so that no bit is padding. */
	uint8_t is_askew : 4;	/* its first byte is no word's first */
	uint8_t is_exposed : 4; /* RMA reaches it, though it is a device's */
};

#endif
