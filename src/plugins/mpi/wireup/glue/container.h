/* What a task needs when its command starts a container. */
#ifndef WIREUP_CONTAINER_H
#define WIREUP_CONTAINER_H

#include <stdbool.h>

/* In srun. */
void container_prepare_launch(char ***env);
/* In the forked task, once all of wireup's variables are set. */
void container_prepare_task(char *const *argv, char ***env);

/* Whether a word of a command names a container runtime. */
bool container_is_made_by(char *word);
/* In srun: whether Slurm or Pyxis puts its tasks in one. */
bool container_is_asked_for(void);

#endif
