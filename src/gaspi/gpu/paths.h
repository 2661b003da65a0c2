/*
 * The ways of a large write or read with a device at either end: a copy within
 * a node (direct.c), and otherwise the pipeline, unless outbox.c can use RMA.
 * What is small or has no such way goes in packets.
 */
#ifndef WIREUP_GASPI_GPU_PATHS_H
#define WIREUP_GASPI_GPU_PATHS_H

#include "gaspi/letter.h"

void paths_open(void);
/* After far_close, and before peers_close. */
void paths_close(void);

/* Needs no lock. */
bool paths_are_busy(void);

/* The rest needs the lock. */

/* Returns true if anything has moved. */
bool paths_poll(void);
/* Whether something is under way whose end no descriptor will announce. */
bool paths_want_retry(void);

void paths_take_note(struct letter *letter);

#endif
