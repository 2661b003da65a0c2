/* One node's part in testing the ports between nodes. */
#ifndef WIREUP_PROBE_H
#define WIREUP_PROBE_H

#include "doctor/host.h"

/* A firewall may open only a part of a range, so both its ends are tried. */
enum slot {
	SLOT_LINKS_LOW,
	SLOT_LINKS_HIGH,
	SLOT_RANKS_LOW,
	SLOT_RANKS_HIGH,
	SLOT_COUNT,
};

enum {
	/* The kernel tries again after 1 s and after 3 s. */
	CALL_PATIENCE_MAX_S = 4
};

struct probe;

/* As listen_in_range(), on the free port that is nearest to one end. */
int listen_near_end(struct sockaddr_storage *address, struct port_range range,
		    bool high_end);
struct port_plan slot_plan(const struct site *site, enum slot slot);

/*
 * Listens, and tells each caller the node's number. A range without a free
 * port is a finding.
 */
struct probe *probe_create(struct host *host, uint32_t own_number);
/* 0 if it has none. */
uint16_t probe_port(const struct probe *probe, enum slot slot);
/*
 * Calls the node of that number, at a host's name or address. If that fails, it
 * prints a line: "blocked", the number, the slot, the port, and why.
 */
void probe_call(struct probe *probe, uint32_t number, const char *address,
		enum slot slot, uint16_t port);
/* Serves callers until its own calls have ended or timed out. */
void probe_await_calls(struct probe *probe);
/* Serves callers until `fd` is readable. */
void probe_await_input(struct probe *probe, int fd);
void probe_destroy(struct probe *probe);

#endif
