/*
 * wireup-inspect puts what a hub has gathered into words. It is a program of
 * its own so that neither the plugin nor a rank links libslurm's API or a JSON
 * library for it.
 */
#ifndef WIREUP_INSPECT_H
#define WIREUP_INSPECT_H

#include <json.h>

#include "common/layout.h"
#include "common/rankset.h"

enum {
	EXIT_USAGE = 2
};

/* The wireup command's. */
int status_main(int argc, char **argv);
int tail_main(int argc, char **argv);
int feed_main(int argc, char **argv);
/* For srun, with a census or a trace on standard input. */
int stalled_main(void);
int trace_main(const char *file);
/* For srun, which listens on that port. */
int invite_main(const char *port);

/* The caller frees these. */
char *ranks_text(const struct rankset *ranks);
/* Their nodes, in host-list notation. */
char *nodes_text(const struct layout *layout, const struct rankset *ranks);

void json_set_text(json_object *object, const char *key, const char *text);
void json_set_number(json_object *object, const char *key, int64_t number);
/* Each adds an empty one, and returns it. */
json_object *json_add_object(json_object *parent, const char *key);
json_object *json_add_array(json_object *parent, const char *key);
json_object *json_append_object(json_object *array);

#endif
