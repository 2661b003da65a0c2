/* Where this node listens for the others, and what it agrees to dial. */
#ifndef WIREUP_REACH_H
#define WIREUP_REACH_H

#include "glue/step.h"
#include "net/mesh.h"

/* Has the mesh listen. False, with a fatal report, if it cannot. */
bool reach_listen(const struct step *step, struct mesh *mesh,
		  struct report *why);
/*
 * Turns what a peer has announced, which is the user's word, into an address
 * that root may dial. Returns why there is none, or NULL.
 */
const char *reach_peer(const struct step *step, uint32_t peer,
		       struct sockaddr_storage *address);
/* Why the step has no hub. */
struct report reach_report_no_hub(const struct step *step);

#endif
