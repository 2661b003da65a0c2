/* A step's nodes and their ranks, as Slurm holds them. */
#ifndef WIREUP_HOSTS_H
#define WIREUP_HOSTS_H

#include "common/blob.h"
#include "glue/release.h"

/* The arrays are by node, and are Slurm's. */
struct hosts {
	uint32_t node_count, rank_count;
	host_list_t names;
	const uint16_t *task_counts;
	uint32_t *const *ranks;
	char *last_name;
};

/* Lasts until the next call. */
const char *hosts_name(struct hosts *hosts, uint32_t node);
void hosts_encode_layout(const struct hosts *hosts, struct blob *blob);
void hosts_clear(struct hosts *hosts);

#endif
