/* The checks. Each adds what it finds to the host's findings. */
#ifndef WIREUP_CHECKS_H
#define WIREUP_CHECKS_H

#include "doctor/host.h"

#define REBUILD_ADVICE                                                         \
	"rebuild wireup and restart the daemons: see \"Upgrading Slurm\" in doc/install.md"

/* Whether Slurm finds and accepts the plugin, and MpiDefault. */
void check_plugin(struct host *host);
/* The server that the plugin names, and its libpmix. After check_plugin(). */
void check_server(struct host *host);
/* Who besides root could replace a file that root runs. */
void check_owners(struct host *host, enum topic topic, const char *path);
void check_fabric(struct host *host);
/* What only a host that runs slurmd has: slurmd, kernel, scratch, network. */
void check_node(struct host *host, const char *node_name);
/* The running daemons, and the port ranges against the cluster's size. */
void check_cluster(struct host *host);
/* Wires up real steps on the nodes. */
void check_by_trial(struct host *host, const char *job,
		    const struct host_names *nodes);
/* Which MPI a program links, and what it will speak. */
void check_program(struct host *host, const char *name);

/* What check_fabric() and check_by_trial() run in processes of their own. */
int providers_main(void);
int barrier_main(void);

#endif
