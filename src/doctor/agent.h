/*
 * The survey's task on each node. It talks with the survey through srun's input
 * and output, in lines of fields with tabs between:
 *
 *   hello                              it has started
 *   finding ...                        see findings.h
 *   ready ADDRESS PORT...              it listens; ADDRESS may be empty
 *                 <- NUMBER ADDRESS PORT...   for each node that is ready
 *                 <- go
 *   blocked ...                        see probe.h
 *   done                               its calls have ended
 *
 * It listens until its input ends.
 */
#ifndef WIREUP_AGENT_H
#define WIREUP_AGENT_H

#include <stdbool.h>
#include <stdint.h>

int agent_main(void);
/* Whether a node calls the one that comes so many places after it. */
bool agent_calls(uint32_t distance, uint32_t node_count);

#endif
