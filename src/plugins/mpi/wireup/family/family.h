/* A step's parent and children, as srun's hooks deal with them. */
#ifndef WIREUP_FAMILY_H
#define WIREUP_FAMILY_H

#include "glue/ticket.h"
#include "glue/worker.h"
#include "net/hub.h"

struct family;

/* Fills in the ticket's universe, and the request if the step is spawned. */
struct family *family_create(struct ticket *ticket);
/* After the hub, if there was one. */
void family_destroy(struct family *family);
/* Before the worker starts. */
void family_join_hub(struct family *family, struct worker *worker,
		     struct hub *hub, const struct hub_setup *setup);

/* On the worker's thread. */
void family_tell_user(const struct family *family, const char *text);
/* The hub has finished. The worker quits when the last child has gone. */
void family_finish(struct family *family);

/* In place of worker_stop(). It waits for the children. */
void family_stop_worker(struct family *family);
/* Then: what srun is to exit with for a child's sake, or 0. */
int family_exit_code(const struct family *family);

#endif
