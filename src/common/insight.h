/*
 * What a step tells about itself: a census for `wireup status`, and the events
 * of WIREUP_TRACE. The hub only gathers these; wireup-inspect reads them.
 *
 * A census is the layout, and then for each node: its presence, why it has gone
 * or "", and its two answers, each after its size, which is 0 when none came.
 * An answer starts with the round.
 *
 *   The plugin's: for each task, its pid, its state's letter, whether it has
 *   exited, and its wait status.
 *
 *   The server's: for each task, its standing; then for each fence that local
 *   ranks are in, its subject, the longest wait in ms, and the set of them.
 *
 * A trace is the layout and the time of the launch, and then for each span: its
 * node, when the hub got it, and the span. Times are u64, in microseconds.
 */
#ifndef WIREUP_INSIGHT_H
#define WIREUP_INSIGHT_H

#include "common/blob.h"

/* In slurmd's spool folder, by the job and step that Slurm shows. */
#define INQUIRY_SOCKET_FORMAT "%s/wireup.%u.%u"

enum {
	/* The caller's secret, its numeric host and its port. */
	INQUIRY_MAX = 128,
	/* A purpose, which may follow those: `wireup tail` or `wireup feed`. */
	INQUIRY_VIEW = 2,
	/* A first fence that takes this long is told of. */
	STALL_NOTICE_S = 30,
};

enum presence {
	/* Linked to the hub, or not yet. */
	PRESENCE_EXPECTED,
	/* It has said why it serves no more. */
	PRESENCE_WITHDRAWN,
	PRESENCE_LOST,
};

/* Also the kind of a collective's subject, in its low byte. */
enum protocol {
	PROTOCOL_PMIX,
	PROTOCOL_PMI,
	PROTOCOL_COUNT,
};

/* Of a task's latest program. */
enum standing {
	STANDING_NOT_STARTED,
	STANDING_ACTIVE,
	STANDING_FINALIZED,
	STANDING_ABORTED,
	STANDING_DEAD,
};

enum span_kind {
	/* From slurmstepd's first hook until all its tasks are about to run. */
	SPAN_LAUNCH,
	SPAN_SERVER_START,
	/* `id` is the other node, or NODE_HUB. */
	SPAN_LINK,
	/* `id` is the rank. It takes no time. */
	SPAN_INIT,
	/* From the node's entry. `id` is the same on all its nodes. */
	SPAN_FENCE,
	SPAN_KINDS,
};

/* Times are in microseconds, on the node's clock. */
struct span {
	enum span_kind kind;
	uint32_t id;
	uint64_t start, end;
};

/* Of one that ends now. */
struct blob *span_encode(enum span_kind kind, uint32_t id, uint64_t start);
/* Fails the reader if it is malformed. */
struct span span_decode(struct reader *reader);

#endif
