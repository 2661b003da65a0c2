/*
 * Whether ranks' output is still on its way into srun. Once the last task has
 * ended, and one of them by SIGKILL, srun drops what it has not read.
 */
#ifndef WIREUP_OUTPUT_H
#define WIREUP_OUTPUT_H

#include "common/rankset.h"

/* Before srun opens its sockets: the descriptors that cannot be those. */
struct rankset output_list_other_fds(void);
/* Anyone can send to the hub's port, so that does not count. */
bool output_is_unread(const struct rankset *other_fds, uint16_t hub_port);

/*
 * In slurmstepd, whose link to srun holds back a short write for up to 40 ms,
 * so that the news of the last task's end would overtake its last lines.
 */
void output_send_at_once(void);

bool is_null_device(int fd);

#endif
