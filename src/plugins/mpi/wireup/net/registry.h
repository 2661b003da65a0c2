/*
 * The names that this step has published, and the searches that any hub has
 * left for them. A name that can be read once is offered to one search at a
 * time, and goes only when that says it has taken it.
 */
#ifndef WIREUP_REGISTRY_H
#define WIREUP_REGISTRY_H

#include "common/name.h"
#include "net/office.h"

struct registry;

/* The office destroys it. */
struct registry *registry_open(struct office *office);

/* Copies the name. */
enum name_result registry_add(struct registry *registry,
			      const struct name *name);
/* Removes a rank's names with that key, or with any for "". */
enum name_result registry_remove(struct registry *registry, uint32_t rank,
				 const char *key);
/* The rank's program has ended. */
void registry_orphan(struct registry *registry, uint32_t rank);

/* Whether a name still waits for its one reader. */
bool registry_has_unread(const struct registry *registry);
/* Whether the last of those to be offered was that rank's, and to `reader`. */
bool registry_has_just_served(const struct registry *registry, uint32_t rank,
			      const struct label *reader);

#endif
