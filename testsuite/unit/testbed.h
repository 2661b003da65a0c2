/* A real hub and real meshes on loopback, each on a loop of its own. */
#ifndef WIREUP_UNIT_TESTBED_H
#define WIREUP_UNIT_TESTBED_H

#include "net/hub.h"
#include "net/mesh.h"
#include "sockets.h"

enum {
	TESTBED_NODES = 3
};

#define TESTBED_PORTS "ports 100-200"

/* What one node has had from another. Frames must come in order. */
struct contact {
	uint32_t sent, received;
	bool gone;
	struct report why_gone;
};

struct station {
	uint32_t node;
	struct mesh *mesh;
	struct contact contacts[TESTBED_NODES];
	bool woken, told_to_end, hub_lost, left;
};

struct testbed {
	struct hub *hub;
	struct sockaddr_storage hub_address;
	struct station stations[TESTBED_NODES];
	/* A line for each message to the user. */
	struct blob *told;
	bool cancelled, finished;
	/* For the stations that start after it is set. */
	bool forbids_relaying;
};

void testbed_open(struct testbed *testbed);
void testbed_close(struct testbed *testbed);

struct station *station_start(struct testbed *testbed, uint32_t node);
void station_listen(struct station *station);
/* Announces a port that refuses calls. Returns the socket that holds it. */
int station_listen_behind_firewall(struct station *station);
void station_send(struct station *from, uint32_t to, uint32_t frame_count);
bool station_has_all_from(const struct station *station,
			  const struct station *sender);
/* Ends it without a word. */
void station_crash(struct station *station);

#endif
