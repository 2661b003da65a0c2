/* The site's settings, from mpi.conf and slurm.conf. */
#ifndef WIREUP_SETTINGS_H
#define WIREUP_SETTINGS_H

#include "common/site.h"
#include "net/ports.h"

struct settings {
	/* srun reads no mpi.conf, and so has the defaults of its keys. */
	struct site site;
	struct port_range srun_ports;
	/* From Slurm's SIGTERM until its SIGKILL has surely worked. */
	uint32_t cancel_patience_ms;
	/* Where Slurm would listen, with no port. */
	struct sockaddr_storage listen_address;
};

struct settings settings_get(void);

#endif
