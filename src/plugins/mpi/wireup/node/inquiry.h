/*
 * A node's part in `wireup status`. The command reaches a socket in slurmd's
 * spool folder through slurm_forward_data(), so that Slurm vouches for the
 * user.
 */
#ifndef WIREUP_INQUIRY_H
#define WIREUP_INQUIRY_H

#include "common/link.h"
#include "node/tasks.h"

struct inquiry_desk;

/* Passes inquiries on to the hub. NULL if it cannot, which harms no job. */
struct inquiry_desk *
inquiry_desk_open(struct loop *loop, const struct step *step, struct link *hub);
/* Accepts NULL. */
void inquiry_desk_close(struct inquiry_desk *desk);

/* The plugin's answer to a census. */
struct blob *describe_tasks(const struct step *step, const struct tasks *tasks,
			    uint32_t round);

#endif
