/* Writes and reads within a node, as copies by a device. Needs the lock. */
#ifndef WIREUP_GASPI_GPU_DIRECT_H
#define WIREUP_GASPI_GPU_DIRECT_H

#include "gaspi/peer.h"

/* As device_paths' `start`. */
enum device_answer direct_start(struct op *op);

/* Returns true if anything has moved. */
bool direct_advance(void);
bool direct_is_empty(void);

#endif
