/* The site's settings, from mpi.conf and slurm.conf. */
#ifndef WIREUP_SETTINGS_H
#define WIREUP_SETTINGS_H

#include "net/ports.h"

struct settings {
	struct port_range srun_ports;
	struct port_range rank_ports;
	uint32_t timeout_s;
	uint32_t linger_s;
	/* From Slurm's SIGTERM until its SIGKILL has surely worked. */
	uint32_t cancel_patience_ms;
	/* Where Slurm would listen, with no port. */
	struct sockaddr_storage listen_address;
};

struct settings settings_get(void);

#endif
