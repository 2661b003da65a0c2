/*
 * Prints what ranks pass to PMIx_Log, on srun's own output. Of those that name
 * one topic, as Open MPI's help messages do, it prints the first and counts the
 * rest.
 */
#ifndef WIREUP_LOGBOOK_H
#define WIREUP_LOGBOOK_H

#include "net/office.h"

/* The office destroys it. */
void logbook_open(struct office *office);

#endif
