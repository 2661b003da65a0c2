/* What a task needs when its command starts a container. */
#ifndef WIREUP_CONTAINER_H
#define WIREUP_CONTAINER_H

/* In srun. */
void container_prepare_launch(char ***env);
/* In the forked task, once all of wireup's variables are set. */
void container_prepare_task(char *const *argv, char ***env);

#endif
