/* Opens the endpoint that others call, on a port of the site's range. */
#ifndef WIREUP_API_LISTENER_H
#define WIREUP_API_LISTENER_H

#include "api/card.h"
#include "api/fabric.h"

/* An open listener has one of the two. */
struct listener {
	struct fid_pep *passive;
	struct fid_ep *connectionless;
};

/* Writes the provider and the address on the card. */
int listener_open(struct fabric *fabric, struct card *card,
		  struct listener *listener);
void listener_close(struct listener *listener);

#endif
