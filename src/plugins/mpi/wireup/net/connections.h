/* Which other steps this one is connected to, whose failure it then shares. */
#ifndef WIREUP_CONNECTIONS_H
#define WIREUP_CONNECTIONS_H

#include "common/assembly.h"
#include "net/office.h"

struct connections;

/* The office destroys them. */
struct connections *connections_open(struct office *office);
/* A collective has completed, in which that node of this step took part. */
void connections_change(struct connections *all, const struct blob *assembly,
			enum assembly_effect effect, uint32_t node);

bool connections_lead_to(const struct connections *all, uint32_t step);
/* Whether there was one to that step, and ranks have undone the last. */
bool connections_have_parted(const struct connections *all, uint32_t step);

#endif
