/* Stands in for common/loop.c: timers only, on a clock that the input moves. */
#ifndef WIREUP_FUZZ_VIRTUAL_LOOP_H
#define WIREUP_FUZZ_VIRTUAL_LOOP_H

#include "common/loop.h"

/* Runs the timers that fall due on the way. */
void loop_pass_time(struct loop *loop, uint64_t ms);

#endif
