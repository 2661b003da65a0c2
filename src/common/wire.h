/*
 * The whole wire format. Numbers are big-endian u32 unless stated, and strings
 * end in a zero byte.
 *
 * Every connection (server to plugin, node to node, node to hub) carries
 * frames: u16 version, u16 type, node, payload length, payload. The header
 * never changes, so that any two releases can name each other's version.
 */
#ifndef WIREUP_WIRE_H
#define WIREUP_WIRE_H

#include <stdint.h>

#include "common/blob.h"

#ifndef WIRE_VERSION
#define WIRE_VERSION 4
#endif

enum {
	FRAME_HEADER_SIZE = 12,
	FRAME_PAYLOAD_MAX = 64 * 1024,
	/* Bytes that a server may send to one node ahead of its credit. */
	WINDOW_SIZE = 1024 * 1024,
	ANNOUNCEMENT_SIZE = 4 + 16,
	SECRET_SIZE = 32,
	REPORT_TEXT_MAX = 1024,
};

/* All ranks' data in one exchange. */
#define EXCHANGE_MAX ((size_t)2000 * 1024 * 1024)
#define MESSAGE_MAX (EXCHANGE_MAX + FRAME_PAYLOAD_MAX)

/* Nodes are numbered as in the step's layout. The hub has this number. */
#define NODE_HUB UINT32_MAX

enum frame_type {
	/* The handshake. `node` is the sender. */
	FRAME_CHALLENGE = 1, /* acceptor: nonce */
	FRAME_RESPONSE,	     /* dialer: nonce, proof */
	FRAME_WELCOME,	     /* acceptor: proof */

	/*
	 * Server to server: plugins and the hub pass these on unread. `node`
	 * is the destination, until the last hop makes it the source.
	 */
	FRAME_CHUNK,	  /* part of a message */
	FRAME_LAST_CHUNK, /* the rest of a message */
	FRAME_CREDIT,	  /* bytes consumed */
	FRAME_STREAM,	  /* see stream/stream.h */
	FRAME_PING,
	FRAME_PONG,

	/* Node to hub. */
	FRAME_ANNOUNCE,	 /* where the sender listens: port, IPv6 address */
	FRAME_LOOKUP,	 /* asks where `node` listens */
	FRAME_SIGNALLED, /* the signal that killed every one of its tasks */
	FRAME_BAD_EXIT,	 /* a report of its first task that failed */
	FRAME_INQUIRY,	 /* whom to send a census: see insight.h */
	FRAME_TASKS,	 /* a census's round, and the plugin's answer */

	/* Server to plugin to hub. */
	FRAME_REPORT,  /* a report */
	FRAME_SETTLED, /* all tasks have exited, and no report is to come */
	FRAME_STALLED, /* protocol, program: its first fence takes long */
	FRAME_RANKS,   /* a census's round, and the server's answer */
	FRAME_SPAN,    /* an event for WIREUP_TRACE */

	/* Hub to node. */
	FRAME_ADDRESS,	 /* what `node` announced */
	FRAME_LAUNCHING, /* `node` has not linked to the hub yet */
	FRAME_WAKE,	 /* somebody needs the receiver's server */
	FRAME_HOLD,	 /* the step ends once srun has read its output */
	FRAME_END_STEP,	 /* the receiver kills its tasks */
	FRAME_LOG,	 /* a report for the receiver's log */
	FRAME_CENSUS,	 /* the round; also from the plugin to its server */

	/* On any connection: `node` sends nothing more. A report says why. */
	FRAME_GONE,

	/* Plugin to server. `node` is the local task id. */
	FRAME_TASK_EXIT, /* wait status */
	/* Server to plugin, before it reads anything from a rank. */
	FRAME_READY,
	/* Server to plugin: whether any rank is between init and finalize. */
	FRAME_IN_USE,

	/*
	 * From here on, between a server and the hub: the plugin passes them on
	 * unread and in order. `node` is the hub.
	 */
	FRAME_SERVICES = 64,

	/* See letter.h. Hubs exchange these too. */
	FRAME_LETTER_PART,
	FRAME_LETTER_END,
	/* A hub's first to another: the job and the step. */
	FRAME_HELLO,

	/* Like FRAME_STREAM, to or from `wireup tail` or `wireup feed`. */
	FRAME_VIEWER,
	/* To the hub: a slow sink still takes the tasks' last lines. */
	FRAME_DRAINING,
	/* From the hub: the step is about to be ended. */
	FRAME_ENDING,
};

/* A message between servers starts with its type. */
enum message_type {
	/* Each continues with a collective's id: key, sequence number. */
	MESSAGE_UP = 1, /* a subtree's data */
	MESSAGE_DOWN,	/* everyone's data */
	MESSAGE_SIZE,	/* in place of UP: the size of a subtree's data */
	MESSAGE_SPREAD, /* in place of DOWN: the total, the subtree's offset */
	MESSAGE_WANT,	/* the sender's offset: it has room for the whole */
	MESSAGE_PIECE,	/* its start and its step's end, past that; data */
	MESSAGE_PROBE,	/* the subject, to a node that keeps others waiting */
	MESSAGE_FAIL,	/* why it cannot complete */

	/* `since` and statements are those of server/pmix/ledger.h. */
	MESSAGE_FETCH,	 /* id, program, rank, since, timeout in s, key */
	MESSAGE_PEEK,	 /* program, key; for each rank: it, since */
	MESSAGE_FETCHED, /* id; program, rank, a statement, or a step's pairs */
	MESSAGE_PEEKED,	 /* program; for each rank: it, 1 and a statement, or 0
			  */
};

/* A frame overtakes those of later lanes that wait on its connection. */
enum lane {
	LANE_URGENT,
	LANE_MESSAGES,
	/* And FRAME_GONE, which must come last. */
	LANE_STREAMS,
	LANE_COUNT,
};

struct frame {
	uint16_t version;
	uint16_t type;
	uint32_t node;
	struct reader payload;
};

/* Something for the user to read: kind, cause, culprit, exit code, text. */
enum report_kind {
	REPORT_NOTICE,
	/* Printed once a step. */
	REPORT_RELAYING,
	/* Ends the step, and keeps the place for this node's fuller report. */
	REPORT_SUSPECT,
	/* Ends the step. */
	REPORT_FATAL,
	REPORT_KINDS,
};

enum report_cause {
	CAUSE_OTHER,
	CAUSE_ABORT,
	/* A signal that a user may have sent to all tasks. */
	CAUSE_SIGNAL,
	/* Slurm had told the tasks to end. */
	CAUSE_CANCEL,
	/* A death that the step survives, and that is told of elsewhere. */
	CAUSE_SURVIVED,
	CAUSE_COUNT,
};

struct report {
	enum report_kind kind;
	enum report_cause cause;
	/* The node that it is about; NODE_HUB for the one that reports. */
	uint32_t culprit;
	uint8_t exit_code;
	char text[REPORT_TEXT_MAX];
};

void frame_write_header(uint8_t header[FRAME_HEADER_SIZE], enum frame_type type,
			uint32_t node, uint32_t length);
/* Fills all but the payload, and returns the payload's length. */
uint32_t frame_read_header(const uint8_t header[FRAME_HEADER_SIZE],
			   struct frame *frame);
bool frame_is_between_servers(enum frame_type type);
bool frame_is_for_services(enum frame_type type);
enum lane frame_lane(enum frame_type type);

/* A report's text is always one printable line, whoever wrote it. */
struct report report_make(enum report_kind kind, uint8_t exit_code,
			  const char *format, ...) PRINTF_LIKE(3, 4);
struct blob *report_encode(const struct report *report);
bool report_decode(struct reader payload, struct report *report);

/* A fatal report: "rank R on NODE exited with code 3", then `when`. */
struct report report_exit(uint32_t rank, const char *node, int wait_status,
			  const char *when);

#endif
