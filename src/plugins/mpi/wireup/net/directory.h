/*
 * The job's name service, as this step's servers use it. Each step's hub keeps
 * its own names, in registry.h, and a search goes to all hubs. So no step
 * leads, and any may end at any time.
 */
#ifndef WIREUP_DIRECTORY_H
#define WIREUP_DIRECTORY_H

#include "net/office.h"

/* The office destroys it. */
void directory_open(struct office *office);

#endif
