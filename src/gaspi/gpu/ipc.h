/* Neighbours' device segments, mapped by CUDA IPC. All of it needs the lock. */
#ifndef WIREUP_GASPI_GPU_IPC_H
#define WIREUP_GASPI_GPU_IPC_H

#include "gaspi/gpu/gpu.h"
#include "gaspi/letter.h"

/*
 * Asks the owner on first use. It fails where CUDA does: for memory that is not
 * cuMemAlloc's, or on a device that Slurm hides from this rank.
 */
enum outcome ipc_map(struct view *view, struct gpu *gpu, char **memory);

/* The owner is about to free it. NULL stands for all. */
void ipc_unmap(const struct view *view);

void ipc_take_letter(struct letter *letter);

#endif
