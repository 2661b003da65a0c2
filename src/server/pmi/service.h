/*
 * What PMI-1 and PMI-2 both offer, whatever their wire: a store and barriers
 * for each program, and attributes. A problem is one word, fit for either wire.
 */
#ifndef WIREUP_PMI_SERVICE_H
#define WIREUP_PMI_SERVICE_H

#include "server/server.h"

enum {
	PMI_KEY_MAX = 256,
	PMI_VALUE_MAX = 1024,
	/* A PMI-1 client reads a whole reply into 1,024 bytes. */
	PMI1_VALUE_MAX = 850,
};

struct pmi_service;

struct pmi_answer {
	const char *problem;
	/* A node attribute; or from a ring, the left and right neighbours'. */
	const char *values[2];
};

struct pmi_caller;
typedef void pmi_answer_fn(void *owner, const struct pmi_caller *caller,
			   const struct pmi_answer *answer);

/* Who is answered later. `token` is the wire's own, and is copied; or NULL. */
struct pmi_caller {
	uint32_t task;
	const char *token;
	pmi_answer_fn *answer;
	void *owner;
};

struct pmi_service *pmi_service_create(struct server *server);
void pmi_service_destroy(struct pmi_service *service);
/* Fails waits that are in vain, and frees programs that are over. */
void pmi_service_review(struct pmi_service *service);
void pmi_service_list_waits(const struct pmi_service *service,
			    struct waits *waits);

/* All below is for a task that is active in the roster. */

/* Returns a problem, or NULL. Other nodes see it after the next barrier. */
const char *pmi_put(struct pmi_service *service, uint32_t task, const char *key,
		    const char *value);
const char *pmi_get(struct pmi_service *service, uint32_t task,
		    const char *key);
const char *pmi_job_attribute(struct pmi_service *service, uint32_t task,
			      const char *name, size_t length_max);
/* For the task's program, the mapping gives each rank a node of its own. */
void pmi_service_keep_apart(struct pmi_service *service, uint32_t task);

const char *pmi_put_node_attribute(struct pmi_service *service, uint32_t task,
				   const char *key, const char *value);
/* Without `wait`, a missing attribute is answered at once, with NULL. */
void pmi_get_node_attribute(struct pmi_service *service,
			    const struct pmi_caller *caller, const char *key,
			    bool wait);

/* Takes over `members`. Barriers with different tags do not match. */
void pmi_barrier(struct pmi_service *service, const struct pmi_caller *caller,
		 struct rankset members, uint32_t tag);
/* Every rank offers one value to its left neighbour, and one to its right. */
void pmi_ring(struct pmi_service *service, const struct pmi_caller *caller,
	      const char *to_left, const char *to_right);

#endif
