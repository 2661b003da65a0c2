/*
 * Another rank, or this one, as the far end of a stream of records. outbox.c
 * writes the stream, and inbox.c reads it. All of this needs the lock.
 */
#ifndef WIREUP_GASPI_PEER_H
#define WIREUP_GASPI_PEER_H

#include "gaspi/op.h"

/* The way to a peer: shared memory (near.c), or libfabric (far.c). */
struct carrier {
	/* Connects, and sets `linked` when that is done. Is called till then.
	 */
	void (*open)(struct peer *peer);
	/* Room for one packet, or NULL for now. Only `send` uses it up. */
	void *(*claim)(struct peer *peer);
	void (*send)(struct peer *peer, size_t size);
	/* The peer is lost. Ends its transfers. */
	void (*close)(struct peer *peer);
	/* Gives a connection up, until the next op. Is called till it is true.
	 */
	bool (*hang_up)(struct peer *peer); /* NULL if there is none */

	/*
	 * RMA, where there is any. Each starts the op, or its next part, and
	 * ends in peer_end_transfer. They return false to be called again.
	 */
	bool (*transfer)(struct op *op);
	bool (*atomic)(struct op *op); /* NULL unless it suits the CPU's */
	/* Writes up to this size land before the packets that follow them. */
	uint64_t ordered_size;
	/* The key to a segment of ours. */
	struct remote_key (*key_of)(const struct segment *segment);
};

enum device_answer {
	DEVICE_DECLINES, /* it has to go in packets */
	DEVICE_WAITS,
	DEVICE_STARTS, /* it ends in peer_end_transfer, at a later turn */
};

/* For a write or read with a device's memory at either end: see gpu/paths.h. */
struct device_paths {
	enum device_answer (*start)(struct op *op);
	/* Its owner has taken back the view's key. */
	void (*forget)(const struct view *view);
	/* Makes what RMA has written visible, before a notification is. */
	void (*flush)(void);
};

/* After a failure, a queue's notifications are dropped until its next epoch. */
struct spoilage {
	bool spoiled[QUEUE_MAX];
	uint8_t epoch[QUEUE_MAX];
};

struct peer {
	const struct carrier *carrier;
	void *link; /* the carrier's */
	unsigned int rank;
	atomic_bool linked;
	atomic_bool lost;
	/* A neighbour's, once it is linked. */
	struct doorstep *doorstep;
	int arena;

	atomic_uint unfinished; /* ops in the next two lists */
	/* What queues post goes in order, and may have to wait for the peer. */
	struct op_list ordered;
	struct op_list flying; /* left `ordered`, and ends in the same order */
	/* All else goes here, so that no answer waits for an answer. */
	struct op_list express;
	struct op *first_question, *last_question;

	uint32_t sent, receipted; /* counts, as in receipts */
	uint32_t last_write;	  /* the count of the latest WRITE record */
	uint64_t written_from, written_to; /* spans those without a receipt */
	unsigned int transfers;		   /* under way in the provider */
	unsigned int loose_writes; /* by RMA, which a packet could overtake */
	struct spoilage outgoing, incoming;

	struct receipt receipt;	      /* for the peer */
	unsigned int prompt_receipts; /* so many more are not to be kept */
	bool owes_receipt;
	struct letter *arriving;

	size_t unsent; /* bytes posted since the last flush, roughly */
	unsigned int burst, burst_turn;
	bool busy;
	struct peer *next_busy;

	/* Passive messages that it has not received, and that we have. */
	struct tally {
		uint32_t count;
		uint64_t bytes;
	} passive_sent, passive_taken;
};

extern struct peer *_Atomic *peers_by_rank;

void peers_open(void);
void peers_close(void);

struct peer *peer_get(unsigned int rank);

enum urgency {
	SEND_LATER,	   /* with what follows, or at the next turn */
	SEND_UNLESS_BURST, /* now, unless the caller posts one after another */
	SEND_NOW,
};

/* Both are followed by peer_push, unless a turn of progress calls them. */
void peer_post_ordered(struct op *op);
void peer_post(struct op *op);
void peer_push(struct peer *peer, enum urgency urgency);

/* Has the next turn flush the peer. */
void peer_mark_busy(struct peer *peer);
/* Needs no lock. */
bool peers_are_busy(void);
/* What to do with a receipt for which there is no packet to ride in. */
enum receipts {
	RECEIPTS_KEEP, /* for the caller's next call */
	RECEIPTS_SEND,
	RECEIPTS_OVERDUE, /* no call came: send them, and keep none for a while
			   */
};

/* Returns true if it has left work that it could have done. */
bool peers_flush(enum receipts receipts);
/* Whether all that was posted has been sent, and has ended. */
bool peer_is_idle(const struct peer *peer);
bool peers_are_idle(void);

void peer_fail_op(struct op *op);
/* Ends those flying ops that are over. */
void peer_retire(struct peer *peer);
void peer_end_transfer(struct op *op, bool failed);
/* Fails a queue's ops that have not begun. */
void peers_purge(gaspi_queue_id_t queue);
/* Closes the link, and fails all ops, now and from now on. */
void peer_lose(struct peer *peer);

void spoil(struct spoilage *spoilage, const struct record *record);
bool is_spoiled(struct spoilage *spoilage, const struct record *record);

/* In outbox.c. Returns true if it stopped only to let others have a turn. */
bool outbox_flush(struct peer *peer, bool lone_receipt);
/* Whether the op is an RMA write that later packets could overtake. */
bool is_loose_write(const struct op *op);
/* In inbox.c. Returns false if the packet is malformed. */
bool inbox_take(struct peer *peer, const void *packet, size_t size);

#endif
