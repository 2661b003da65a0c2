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

/* Describes the tasks, and asks the server, if there is one, for its part. */
void answer_census(const struct step *step, const struct tasks *tasks,
		   struct reader question, struct link *hub,
		   struct link *server);

#endif
