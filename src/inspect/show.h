/* A snapshot for people, and for programs. */
#ifndef WIREUP_SHOW_H
#define WIREUP_SHOW_H

#include "inspect/inspect.h"
#include "inspect/snapshot.h"

void show_as_text(const struct snapshot *snapshot, const char *step,
		  bool each_rank);
void show_as_json(const struct snapshot *snapshot, json_object *into,
		  bool each_rank);

#endif
