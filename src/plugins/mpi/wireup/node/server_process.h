/* The life of this node's wireup-server, and the link to it. */
#ifndef WIREUP_SERVER_PROCESS_H
#define WIREUP_SERVER_PROCESS_H

#include "common/link.h"
#include "node/tasks.h"

struct server_process;

struct server_process_setup {
	struct loop *loop;
	const struct step *step;
	struct backlog *fills, *feeds;
	void *owner;
	void (*received)(void *owner, const struct frame *frame);
	/* The process is over, and all its frames have been delivered. */
	void (*ended)(void *owner, const char *last_words);
};

/* Its link queues frames from the start. */
struct server_process *
server_process_create(const struct server_process_setup *setup);
void server_process_destroy(struct server_process *server);
struct link *server_process_link(struct server_process *server);

/* Fails with errno. The server gets copies of the descriptors. */
bool server_process_start(struct server_process *server,
			  const struct tasks *tasks, int pmix_listener);
/* Asks it to clean up and exit, and kills it if that takes long. */
void server_process_stop(struct server_process *server);

#endif
