#include "common/courier.h"

#include <stdlib.h>
#include <sys/param.h>
#include <uthash.h>
#include <utlist.h>

enum {
	PING_INTERVAL_MS = 1000,
	/* After such a gap between calls the wait is a new one, or we slept. */
	AWAIT_GAP_MS = 5000,
};

struct parcel {
	struct parcel *prev, *next;
	/* What is still to be sent. */
	struct slice rest;
	bool ends_message;
};

struct route {
	uint32_t node;
	struct parcel *outbox;
	size_t in_flight;
	struct blob *arriving;
	size_t uncredited;
	bool unanswered;
	uint64_t pinged_at, awaited_at;
	UT_hash_handle hh;
};

struct courier {
	struct courier_setup setup;
	struct route *routes;
	size_t parcel_count, arriving;
};

struct courier *courier_create(const struct courier_setup *setup)
{
	struct courier *courier = must_calloc(1, sizeof(*courier));

	courier->setup = *setup;
	return courier;
}

static struct route *route_to(struct courier *courier, uint32_t node)
{
	struct route *route;

	HASH_FIND(hh, courier->routes, &node, sizeof(node), route);
	if (!route) {
		route = must_calloc(1, sizeof(*route));
		route->node = node;
		HASH_ADD(hh, courier->routes, node, sizeof(node), route);
	}
	return route;
}

static void drop_parcel(struct courier *courier, struct route *route)
{
	struct parcel *parcel = route->outbox;

	DL_DELETE(route->outbox, parcel);
	blob_drop(parcel->rest.blob);
	free(parcel);
	courier->parcel_count--;
}

void courier_forget(struct courier *courier, uint32_t node)
{
	struct route *route = route_to(courier, node);

	while (route->outbox)
		drop_parcel(courier, route);
	if (route->arriving)
		courier->arriving -= route->arriving->size;
	blob_drop(route->arriving);
	HASH_DEL(courier->routes, route);
	free(route);
}

void courier_destroy(struct courier *courier)
{
	while (courier->routes)
		courier_forget(courier, courier->routes->node);
	free(courier);
}

static void emit(struct courier *courier, const struct route *route,
		 enum frame_type type, struct slice payload)
{
	courier->setup.send(courier->setup.owner, type, route->node, payload);
}

static void pump(struct courier *courier, struct route *route)
{
	while (route->outbox) {
		struct parcel *parcel = route->outbox;
		struct slice chunk = parcel->rest;

		chunk.size = MIN(chunk.size, FRAME_PAYLOAD_MAX);
		if (route->in_flight + FRAME_HEADER_SIZE + chunk.size >
		    WINDOW_SIZE)
			return;
		route->in_flight += FRAME_HEADER_SIZE + chunk.size;
		parcel->rest.offset += chunk.size;
		parcel->rest.size -= chunk.size;
		emit(courier, route,
		     parcel->ends_message && !parcel->rest.size
			     ? FRAME_LAST_CHUNK
			     : FRAME_CHUNK,
		     chunk);
		if (!parcel->rest.size)
			drop_parcel(courier, route);
	}
}

static void add_parcel(struct courier *courier, struct route *route,
		       struct slice bytes, bool ends_message)
{
	struct parcel *parcel = must_calloc(1, sizeof(*parcel));

	blob_hold(bytes.blob);
	parcel->rest = bytes;
	parcel->ends_message = ends_message;
	DL_APPEND(route->outbox, parcel);
	courier->parcel_count++;
}

void courier_send(struct courier *courier, uint32_t node, struct blob *message,
		  struct slice tail)
{
	struct route *route = route_to(courier, node);

	add_parcel(courier, route, (struct slice){ message, 0, message->size },
		   !tail.size);
	if (tail.size)
		add_parcel(courier, route, tail, true);
	pump(courier, route);
}

static void give_credit(struct courier *courier, struct route *route)
{
	struct blob *credit = blob_create();

	blob_put_u32(credit, route->uncredited);
	route->uncredited = 0;
	emit(courier, route, FRAME_CREDIT,
	     (struct slice){ .blob = credit, .size = credit->size });
	blob_drop(credit);
}

static bool take_credit(struct courier *courier, struct route *route,
			struct reader payload)
{
	uint32_t credit = take_u32(&payload);

	if (payload.failed || credit > route->in_flight)
		return false;
	route->in_flight -= credit;
	pump(courier, route);
	return true;
}

static void take_chunk(struct courier *courier, struct route *route,
		       const struct frame *frame)
{
	struct blob *message;

	if (!route->arriving)
		route->arriving = blob_create();
	message = route->arriving;
	courier->arriving += frame->payload.size;
	blob_put(message, frame->payload.data, frame->payload.size);
	route->uncredited += FRAME_HEADER_SIZE + frame->payload.size;
	if (route->uncredited >= WINDOW_SIZE / 2)
		give_credit(courier, route);
	if (frame->type == FRAME_LAST_CHUNK) {
		route->arriving = NULL;
		courier->arriving -= message->size;
		courier->setup.deliver(courier->setup.owner, frame->node,
				       message);
		blob_drop(message);
	}
}

bool courier_receive(struct courier *courier, const struct frame *frame)
{
	struct route *route = route_to(courier, frame->node);

	route->unanswered = false;
	switch (frame->type) {
	case FRAME_CHUNK:
	case FRAME_LAST_CHUNK:
		take_chunk(courier, route, frame);
		return true;
	case FRAME_CREDIT:
		return take_credit(courier, route, frame->payload);
	case FRAME_PING:
		emit(courier, route, FRAME_PONG, (struct slice){ 0 });
		return true;
	default:
		return frame->type == FRAME_PONG;
	}
}

size_t courier_arriving(const struct courier *courier)
{
	return courier->arriving;
}

bool courier_is_idle(const struct courier *courier)
{
	return !courier->parcel_count;
}

uint64_t courier_await(struct courier *courier, uint32_t node, uint64_t now_ms)
{
	struct route *route = route_to(courier, node);

	if (now_ms - route->awaited_at > AWAIT_GAP_MS)
		route->unanswered = false;
	route->awaited_at = now_ms;
	if (route->unanswered)
		return now_ms - route->pinged_at;
	if (now_ms - route->pinged_at >= PING_INTERVAL_MS) {
		route->unanswered = true;
		route->pinged_at = now_ms;
		emit(courier, route, FRAME_PING, (struct slice){ 0 });
	}
	return 0;
}
