/* Opens the passive endpoint, on a port of the site's range. */
#ifndef WIREUP_API_LISTENER_H
#define WIREUP_API_LISTENER_H

#include "api/card.h"
#include "api/fabric.h"

/* Writes the provider and the address on the card. */
int listener_open(struct fabric *fabric, struct card *card,
		  struct fid_pep **listener);

#endif
