/* The layouts of the job's other steps, fetched from their hubs on first use.
 */
#ifndef WIREUP_STEPS_H
#define WIREUP_STEPS_H

#include "server/server.h"

/* False unless it is that of a step of this job, which may be this one. */
bool steps_parse_namespace(const struct job *job, const char *name,
			   uint32_t *step);

/* Also this step's. NULL if unknown; otherwise it lasts as long as the server.
 */
const struct layout *steps_layout(struct server *server, uint32_t step);
/*
 * Calls `done`, possibly at once, with the layout, or with NULL for a step that
 * does not run; unless the server is destroyed first.
 */
void steps_describe(struct server *server, uint32_t step,
		    void (*done)(void *waiter, const struct layout *layout),
		    void *waiter);

#endif
