/*
 * A node's links: one to the hub, and one to each node that it talks to, made
 * on first use. Frames for one node keep their order and a single path: the
 * direct link, or the hub when that cannot be made and the site lets it relay.
 */
#ifndef WIREUP_MESH_H
#define WIREUP_MESH_H

#include <sys/socket.h>

#include "common/handshake.h"
#include "common/link.h"

struct mesh;

struct mesh_setup {
	struct loop *loop;
	struct identity self;
	uint32_t node_count;
	struct sockaddr_storage hub_address;
	/* For messages: the ports that a firewall must let through. */
	const char *port_range_text;
	bool may_relay;
	bool tracing;
	struct backlog *fills, *feeds;

	void *owner;
	const char *(*name_of)(void *owner, uint32_t node);
	/*
	 * Turns what a node has announced into the address to dial. Returns why
	 * there is none, or NULL.
	 */
	const char *(*address_of)(void *owner, uint32_t node,
				  struct sockaddr_storage *address);
	/* A frame from the hub itself, or from the server of `frame->node`. */
	void (*received)(void *owner, const struct frame *frame);
	/* Comes after the last frame from that node. */
	void (*gone)(void *owner, uint32_t node, const struct report *why);
	void (*hub_lost)(void *owner, const char *why);
	/* After mesh_leave(): all that was sent has been taken. */
	void (*left)(void *owner);
};

/* Starts to link to the hub. No callback may destroy the mesh. */
struct mesh *mesh_create(const struct mesh_setup *setup);
void mesh_destroy(struct mesh *mesh);

/* Takes over a listening socket, and announces its address. */
void mesh_listen(struct mesh *mesh, int fd,
		 const struct sockaddr_storage *address);
/* Sends a server's frame to `frame->node`, which must be another node. */
void mesh_send(struct mesh *mesh, const struct frame *frame);
/* For frames to the hub itself. They are dropped once it is lost. */
struct link *mesh_hub_link(struct mesh *mesh);
/* Ends the links to other nodes in order, and then tells the hub. */
void mesh_withdraw(struct mesh *mesh, const struct report *why);
/* The same, and then ends the hub's link. */
void mesh_leave(struct mesh *mesh, const struct report *why);

#endif
