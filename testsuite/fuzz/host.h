/* A real server with a PMI session for each task, whose output is checked. */
#ifndef WIREUP_FUZZ_HOST_H
#define WIREUP_FUZZ_HOST_H

#include "../unit/sample_job.h"
#include "server/pmi/session.h"

enum {
	HOST_TASKS = 2
};

struct host {
	struct sample_job sample;
	struct server *server;
	struct pmi_service *service;
	struct pmi_session sessions[HOST_TASKS];
	bool closed[HOST_TASKS];
	/* Frames for other servers, as the plugin would hand them over. */
	struct blob *outbox;
};

/* With `spared`, failures reach the ranks and the server goes on. */
void host_open(struct host *host, struct loop *loop, uint32_t node_count,
	       uint32_t node, bool spared);
void host_close(struct host *host);

void host_feed(struct host *host, uint32_t task, struct reader bytes);
void host_end_task(struct host *host, uint32_t task);

void put_frame(struct blob *stream, enum frame_type type, uint32_t node,
	       struct reader payload);

#endif
