/*
 * Linked into the MPI test programs for MPICH 4.0, which otherwise hang in
 * MPI_Finalize on most runs across nodes, under any launcher.
 *
 * There a rank disconnects its UCX endpoints and then blocks in a PMI barrier.
 * Over TCP a disconnect waits for the peer's acknowledgement, which a peer that
 * is already in the barrier never sends, and no UCX setting turns that off.
 * So skip the disconnects: UCX closes the endpoints after the barrier anyway.
 */
#include <stddef.h>

void *ucp_disconnect_nb(void *endpoint);

void *ucp_disconnect_nb(void *endpoint)
{
	(void)endpoint;
	return NULL; /* UCS_OK: done at once */
}
