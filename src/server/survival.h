/*
 * Tells all of the step's servers, through the hub, of each death that it
 * survives. In a surviving step each server also watches the next node, so that
 * one that falls silent is missed although no fence waits for it.
 */
#ifndef WIREUP_SURVIVAL_H
#define WIREUP_SURVIVAL_H

#include "server/server.h"

void survival_open(struct server *server);

#endif
