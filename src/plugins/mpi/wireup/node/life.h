/* A node from its launch to its leaving: what each event does in each state. */
#ifndef WIREUP_NODE_LIFE_H
#define WIREUP_NODE_LIFE_H

#include "glue/worker.h"
#include "net/mesh.h"
#include "node/inquiry.h"
#include "node/server_process.h"
#include "node/verdict.h"

enum node_state {
	/* Nobody has needed the server: all that a plain step costs. */
	NODE_DORMANT,
	/* The server is needed, and starts once all tasks are present. */
	NODE_WAKING,
	NODE_SERVING,
	NODE_STOPPING_SERVER,
	/* There is no server, and a rank that asks for it ends the step. */
	NODE_FAULTY,
	/*
	 * A task failed unheard: the hub may yet want that in this node's log.
	 */
	NODE_BLAMED,
	NODE_LEAVING,
};

struct node {
	const struct step *step;
	enum node_state state;
	struct worker *worker;
	struct loop *loop;
	struct tasks *tasks;
	struct server_process *server;
	/* NULL when the hub never started. */
	struct mesh *mesh;
	struct verdict *verdict;
	struct inquiry_desk *desk;
	struct backlog to_server, to_mesh;
	/*
	 * Its port must be in the tasks' environment before there is a server.
	 */
	struct watch pmix_listener;
	struct sockaddr_storage pmix_address;
	char *port_range_text;

	uint64_t started_at, woken_at, task_failed_ms;
	struct report fault;
	bool server_was_ready, server_is_in_use;
	bool server_is_settled, had_last_chance, output_is_hurried;
	bool hub_is_lost, has_left, slurm_is_done;
	/* Ends the lingering, and then the leaving. */
	struct timer deadline;
};

/* The owner of each callback is the node. */
void life_on_left(void *owner);
void life_listen_to_ranks(struct node *node, bool listening);
void life_become_faulty(struct node *node, struct report fault);
void life_on_rank_spoke(void *owner);
void life_on_pmix_call(void *owner, uint32_t events);
void life_on_all_present(void *owner);
void life_on_deadline(void *owner);
void life_on_task_exited(void *owner, uint32_t task, int wait_status);
void life_on_server_frame(void *owner, const struct frame *frame);
void life_on_server_ended(void *owner, const char *last_words);
void life_on_mesh_frame(void *owner, const struct frame *frame);
void life_on_peer_gone(void *owner, uint32_t peer, const struct report *why);
void life_on_hub_lost(void *owner, const char *why);
void life_on_stop(void *owner);

#endif
