/*
 * wireup ping: ping.c runs the phases, and the other ping_*.c files each hold
 * one part. A pair of ranks is two sides, of which one leads and one answers.
 */
#ifndef WIREUP_CLI_PING_H
#define WIREUP_CLI_PING_H

#include <limits.h>
#include <stdbool.h>

#include <rdma/fi_endpoint.h>

#include "wireup.h"

struct ping_options {
	bool all_pairs;
	char *provider;
	int count;
	int size;
	int timeout_ms; /* for each phase */
};

enum side_state {
	SIDE_CONNECTING,
	SIDE_CONNECTED,
	SIDE_PASSED,
	SIDE_FAILED,
};

struct transfer {
	struct fi_context2 context; /* the provider's, and so it comes first */
	struct side *side;
	uint8_t *buffer;
	int posted;
	int completed;
};

struct side {
	int peer;
	bool leads;
	enum side_state state;
	struct fid_ep *ep;
	fi_addr_t addr;
	struct transfer send;
	struct transfer receive;
	double dialed_at_us;
	double connect_us;
	double sent_at_us;
	double best_round_trip_us;
};

struct ping {
	struct ping_options options;
	struct wireup *wireup;
	int rank;
	int size;
	char host[HOST_NAME_MAX + 1];
	struct side *sides;
	int side_count;
	int unfinished; /* sides that have neither passed nor failed */
	bool failed;
	struct fid_cq *cq;
	struct fid_mr *region;
	uint8_t *buffers;
};

/* Returns -1 to go on, or an exit status. */
int ping_parse_options(struct ping_options *options, int argc, char **argv);

/* The sides of this rank, by peer. False if memory is short. */
bool ping_plan_sides(struct ping *ping);
void ping_pass_side(struct ping *ping, struct side *side);
void ping_fail_side(struct ping *ping, struct side *side, const char *format,
		    ...) __attribute__((format(printf, 3, 4)));

/* Prints an error of this rank, and makes the command fail. */
void ping_fail(struct ping *ping, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

double ping_now_us(void);
int ping_left_ms(double start_us, int limit_ms);

/* The leader of a pair connects. The other side only picks up the result. */
void ping_connect_led_sides(struct ping *ping);
void ping_accept_other_sides(struct ping *ping);

/* Runs every connected side until it has passed or failed. */
void ping_exchange_messages(struct ping *ping);

/* Collective. Rank 0 prints the results of all. */
bool ping_report(struct ping *ping, int timeout_ms);

#endif
