/* The buffers of libfabric's messages. All of this needs the lock. */
#ifndef WIREUP_GASPI_PARCEL_H
#define WIREUP_GASPI_PARCEL_H

#include "gaspi/far.h"

enum parcel_kind {
	PARCEL_PACKET,
	/* These have no packet. See hang_up in far.c. */
	PARCEL_LAST, /* the sender is done with this connection */
	PARCEL_BYE,  /* and has heard the same */
};

/* A connectionless endpoint hears from anyone, and in any order. */
struct envelope {
	uint8_t secret[SECRET_SIZE];
	uint16_t rank;
	uint16_t kind;
	uint32_t number;
};

#define MESSAGE_SIZE (sizeof(struct envelope) + PACKET_SIZE)

struct parcel {
	struct work work;
	struct link *link;	 /* NULL on a shared endpoint */
	unsigned int connection; /* which of the link's */
	struct region *region;
	size_t size; /* with the envelope */
	struct parcel *next, *next_made;
	struct envelope envelope;
	char packet[PACKET_SIZE];
};

/* The one that parcel_take gives next. NULL if it cannot be registered. */
struct parcel *parcel_peek(void);
struct parcel *parcel_take(void);
void parcel_give_back(struct parcel *parcel);
/* Frees also those that the provider never gave back. */
void parcels_close(void);

/* Whether what was received comes from a rank of the step on another node. */
bool parcel_is_genuine(const struct parcel *parcel);

/* Keeps a copy of one that has overtaken others, until its number is due. */
void parcel_hold(struct parcel **held, const struct parcel *parcel);
/* The caller frees it. */
struct parcel *parcel_release(struct parcel **held, uint32_t number);

#endif
