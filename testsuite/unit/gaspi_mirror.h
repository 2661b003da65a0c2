/*
 * GASPI's streams without a network. We are rank 0, and what we send to rank 1
 * comes back as if from it, so its segments are ours. RMA lands whenever the
 * caller says, in any order.
 */
#ifndef WIREUP_UNIT_GASPI_MIRROR_H
#define WIREUP_UNIT_GASPI_MIRROR_H

#include "gaspi/letter.h"

#define MIRROR_NOTIFICATIONS 256

extern struct mirror {
	struct peer *peer;
	struct packet {
		size_t size;
		struct packet *next;
		char bytes[PACKET_SIZE];
	} * packets;
	unsigned int transfers;
	struct letter *letters;	    /* that have arrived */
	unsigned int ended, failed; /* ops of mirror_post */
} mirror;

void mirror_open(void);
/* Fails an assertion if an op has not let go of a segment. */
void mirror_close(void);

/* In the heap, where ASan guards it. */
struct segment *mirror_add_segment(gaspi_segment_id_t id, size_t size);
/* A write or read between two offsets; or notification `remote`, of value 1. */
void mirror_post(enum record_type type, struct segment *segment, uint64_t local,
		 uint64_t remote, uint64_t size);

/* Each does nothing if there is none. */
void mirror_deliver_packet(void);
void mirror_land_transfer(unsigned int index);
bool mirror_is_quiet(void);

#endif
