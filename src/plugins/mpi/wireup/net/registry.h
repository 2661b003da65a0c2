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
/*
 * A rank has read that name. If it is a caller's at an Open MPI port, only that
 * caller gets the rank's answer: with several, each would take another's.
 */
void registry_note_read(struct registry *registry, uint32_t rank,
			const struct name *name);

#endif
