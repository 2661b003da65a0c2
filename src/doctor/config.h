/* The lines of slurm.conf or mpi.conf, or of "scontrol show config". */
#ifndef WIREUP_CONFIG_H
#define WIREUP_CONFIG_H

#include <stdbool.h>

struct config_line {
	struct config_line *prev, *next;
	char *key;
	/* All that follows the "=", or NULL in a line without one. */
	char *value;
	/* The value's first word, as Slurm reads most keys. */
	char *word;
};

/* Zeroed is empty. */
struct config {
	struct config_line *lines;
};

/* Follows Include lines. False with errno if `path` cannot be read. */
bool config_read_file(struct config *config, const char *path);
/* Changes `text`. */
void config_read_text(struct config *config, char *text);
/* The word of the key's last line, or `fallback`. */
const char *config_get(const struct config *config, const char *key,
		       const char *fallback);
void config_clear(struct config *config);

/* A file in the folder of another, unless its name is a full path. Free it. */
char *path_beside(const char *other, const char *name);

#endif
