/*
 * How a step ends that has survived deaths: the survivors decide its exit code,
 * and once they are done, a lost node is not waited for. It does no I/O.
 */
#ifndef WIREUP_TALLY_H
#define WIREUP_TALLY_H

#include "net/office.h"

struct tally;

/* The office destroys it. */
struct tally *tally_open(struct office *office);
/* The other nodes have taken its ranks for dead. */
void tally_lose(struct tally *tally, uint32_t node);
bool tally_has_lost(const struct tally *tally, uint32_t node);
/* Whether some ranks have died, and the others have exited with code 0. */
bool tally_has_survived(const struct tally *tally);

#endif
