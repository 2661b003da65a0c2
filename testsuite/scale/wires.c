#include "wires.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

/* Trips from the first SYN: TCP's three, then challenge, response, welcome. */
enum {
	TRIPS_UNTIL_ACCEPTED = 5,
	TRIPS_UNTIL_WELCOMED = 6,
	/* What a stream sends in one turn, while others wait for the link. */
	BURST_SIZE = 8192,
};

struct transit {
	struct transit *prev, *next;
	struct wire *wire;
	enum frame_type type;
	struct slice payload;
	/* When the sender's processor is done with it. */
	double ready;
	size_t unsent;
};

/* One direction of a link. */
struct wire {
	struct wire *next, *prev_turn, *next_turn;
	struct wires *wires;
	uint32_t from, to;
	bool is_up, was_dialed;
	struct transit *waiting;
};

/* Books a resource that is free at `*free`, and returns when that ends. */
static double occupy(double *free, double earliest, double duration)
{
	*free = MAX(*free, earliest) + duration;
	return *free;
}

static double work(struct wires *wires, uint32_t node, double duration)
{
	return occupy(&wires->ports[node].processor, wires->agenda->now,
		      duration);
}

static double time_to_handle(const struct transit *transit)
{
	const struct costs *costs = &transit->wire->wires->costs;

	return costs->frame + costs->frame_byte * (double)transit->payload.size;
}

static double time_on_link(const struct transit *transit, size_t size)
{
	return transit->wire->wires->costs.link_byte * (double)size;
}

static void on_last_byte(void *target)
{
	struct transit *transit = target;
	const struct wire *wire = transit->wire;
	struct wires *wires = wire->wires;

	work(wires, wire->to, time_to_handle(transit));
	wires->deliver(wires->owner, wire->from, wire->to, transit->type,
		       transit->payload);
	free(transit);
}

static void on_first_byte(void *target)
{
	struct transit *transit = target;
	struct wires *wires = transit->wire->wires;

	agenda_add(wires->agenda,
		   occupy(&wires->ports[transit->wire->to].receiving,
			  wires->agenda->now,
			  time_on_link(transit, transit->unsent)),
		   on_last_byte, transit);
}

static void on_burst(void *target)
{
	const struct wire *wire = target;
	struct wires *wires = wire->wires;

	occupy(&wires->ports[wire->to].receiving, wires->agenda->now,
	       wires->costs.link_byte * BURST_SIZE);
}

/* As TCP's streams do, those with something to send share the link. */
static void send_next(void *target)
{
	struct port *port = target;
	struct wire *wire = port->turns;
	struct transit *transit = wire->waiting;
	struct wires *wires = wire->wires;
	struct agenda *agenda = wires->agenda;
	double start = MAX(agenda->now, transit->ready);
	size_t size = wire->prev_turn != wire ? MIN(transit->unsent, BURST_SIZE)
					      : transit->unsent;

	DL_DELETE2(port->turns, wire, prev_turn, next_turn);
	occupy(&port->sending, start, time_on_link(transit, size));
	if (size < transit->unsent) {
		transit->unsent -= size;
		agenda_add(agenda, start + wires->costs.latency, on_burst,
			   wire);
	} else {
		DL_DELETE(wire->waiting, transit);
		agenda_add(agenda, start + wires->costs.latency, on_first_byte,
			   transit);
	}
	if (wire->waiting)
		DL_APPEND2(port->turns, wire, prev_turn, next_turn);
	if (port->turns)
		agenda_add(agenda, port->sending, send_next, port);
}

static void take_turns(struct wire *wire)
{
	struct port *port = &wire->wires->ports[wire->from];
	struct agenda *agenda = wire->wires->agenda;

	if (!port->turns)
		agenda_add(agenda, MAX(agenda->now, port->sending), send_next,
			   port);
	DL_APPEND2(port->turns, wire, prev_turn, next_turn);
}

static struct wire *wire_between(struct wires *wires, uint32_t from,
				 uint32_t to)
{
	struct port *port = &wires->ports[from];
	struct wire *wire;

	LL_SEARCH_SCALAR(port->wires, wire, to, to);
	if (wire)
		return wire;
	wire = must_calloc(1, sizeof(*wire));
	*wire = (struct wire){
		.wires = wires, .from = from, .to = to, .is_up = wires->linked
	};
	LL_PREPEND(port->wires, wire);
	port->link_count++;
	wire_between(wires, to, from);
	return wire;
}

static void on_linked(void *target)
{
	struct wire *wire = target;
	struct transit *transit;

	if (wire->is_up)
		return;
	wire->is_up = true;
	work(wire->wires, wire->from, wire->wires->costs.dial);
	DL_FOREACH(wire->waiting, transit)
		transit->ready =
			work(wire->wires, wire->from, time_to_handle(transit));
	if (wire->waiting)
		take_turns(wire);
}

static void on_lookup(void *target)
{
	struct wire *wire = target;
	struct wires *wires = wire->wires;
	double trip = wires->costs.latency;
	double answered = trip + occupy(&wires->hub, wires->agenda->now,
					wires->costs.lookup);

	agenda_add(wires->agenda, answered + TRIPS_UNTIL_ACCEPTED * trip,
		   on_linked, wire_between(wires, wire->to, wire->from));
	agenda_add(wires->agenda, answered + TRIPS_UNTIL_WELCOMED * trip,
		   on_linked, wire);
}

void wires_send(struct wires *wires, uint32_t from, uint32_t to,
		enum frame_type type, struct slice payload)
{
	struct wire *wire = wire_between(wires, from, to);
	struct transit *transit = must_calloc(1, sizeof(*transit));

	*transit =
		(struct transit){ .wire = wire,
				  .type = type,
				  .payload = payload,
				  .unsent = FRAME_HEADER_SIZE + payload.size };
	if (payload.blob)
		blob_hold(payload.blob);
	wires->frame_count++;
	DL_APPEND(wire->waiting, transit);
	if (wire->is_up) {
		transit->ready = work(wires, from, time_to_handle(transit));
		if (wire->waiting == transit)
			take_turns(wire);
		return;
	}
	if (!wire->was_dialed)
		agenda_add(wires->agenda,
			   work(wires, from, 0) + wires->costs.latency,
			   on_lookup, wire);
	wire->was_dialed = true;
}

void port_clear(struct port *port)
{
	struct wire *wire, *next;

	LL_FOREACH_SAFE(port->wires, wire, next)
		free(wire);
}
