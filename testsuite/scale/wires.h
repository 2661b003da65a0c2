/*
 * The model of all that lies between two servers. A node has one processor and
 * one full-duplex link, each of which serves frames in turn. The switches in
 * between are never the limit, and nothing is lost.
 */
#ifndef WIREUP_SCALE_WIRES_H
#define WIREUP_SCALE_WIRES_H

#include "agenda.h"
#include "common/sendq.h"

/* In seconds. */
struct costs {
	/* From any host to another. */
	double latency;
	/* On a link. */
	double link_byte;
	/* Of the processor, at each end. */
	double frame, frame_byte, dial;
	/* Of the hub's, which answers all nodes in turn. */
	double lookup;
};

struct port {
	/* When each is free again. */
	double processor, sending, receiving;
	uint32_t link_count;
	struct wire *wires;
	/* Those that have frames to send, the next one first. */
	struct wire *turns;
};

/* The owner fills in the fields down to `deliver`, and zeroes the rest. */
struct wires {
	struct agenda *agenda;
	struct costs costs;
	/* Whether each link exists before its first use. */
	bool linked;
	/* By node, and zeroed. */
	struct port *ports;
	void *owner;
	/* It takes over the payload, which is still the sender's blob. */
	void (*deliver)(void *owner, uint32_t from, uint32_t to,
			enum frame_type type, struct slice payload);

	double hub;
	uint64_t frame_count;
};

void wires_send(struct wires *wires, uint32_t from, uint32_t to,
		enum frame_type type, struct slice payload);
void port_clear(struct port *port);

#endif
