/* A site's settings: mpi.conf's keys, and what a step's user may change. */
#ifndef WIREUP_SITE_H
#define WIREUP_SITE_H

#include "common/network.h"
#include "common/offer.h"
#include "common/port_range.h"

enum {
	/* MPI libraries put sockets below it, whose paths are short. */
	SCRATCH_PATH_MAX = 256
};

enum site_key {
	SITE_LINGER,
	SITE_NETWORK,
	SITE_NODE_PORTS,
	SITE_PROTOCOLS,
	SITE_RANK_PORTS,
	SITE_RELAY,
	SITE_SCRATCH,
	SITE_TIMEOUT,
	SITE_KEY_COUNT,
	/* These have only a variable, and no key in mpi.conf. */
	SITE_FORWARD = SITE_KEY_COUNT,
	SITE_ON_FAILURE,
	SITE_SETTING_COUNT,
};

/* What is not set, and has no default, is zeroed. */
struct site {
	uint32_t linger_s, timeout_s;
	struct networks networks;
	struct port_range node_ports, rank_ports;
	/* A set of enum offer. */
	uint32_t protocols;
	bool may_relay;
	char scratch[SCRATCH_PATH_MAX];
	/* WIREUP_FORWARD. */
	bool forwarding;
	/* WIREUP_ON_FAILURE=notify, or Open MPI's ULFM mode. */
	bool surviving;

	/* slurm.conf's SrunPortRange and MpiParams=ports=. */
	struct port_range srun_ports, mpi_ports;
};

struct site site_defaults(void);

/* As in mpi.conf: "WireupTimeout". */
const char *site_key_name(enum site_key key);
/* What it accepts, in words that follow "it takes". */
const char *site_key_forms(enum site_key key);
/* Takes a value as people type it. A bad one changes nothing. */
bool site_set(struct site *site, enum site_key key, const char *text);
/* A bad value, short and printable, for a message. The caller frees it. */
char *site_quote(const char *text);
/* The value in its plain form, or NULL if it is unset. The caller frees it. */
char *site_print(const struct site *site, enum site_key key);

/*
 * Applies the WIREUP_* variables of a step's environment, as far as they are
 * the user's to choose, and calls `complain` about each that it ignores.
 */
void site_override(struct site *site, char *const *env,
		   void (*complain)(void *owner, const char *text),
		   void *owner);

/* `reserved` is the step's SLURM_STEP_RESV_PORTS, or NULL. */
struct port_plan site_node_ports(const struct site *site, const char *reserved);
struct port_plan site_rank_ports(const struct site *site, const char *reserved);

#endif
