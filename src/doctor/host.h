/* What the checks know of the host that they run on. */
#ifndef WIREUP_HOST_H
#define WIREUP_HOST_H

#include <time.h>

#include "common/site.h"
#include "doctor/config.h"
#include "doctor/findings.h"
#include "doctor/slurm.h"

struct host {
	struct findings *findings;
	/* --quick: no daemon is asked, nor anything that might ask one. */
	bool quick;
	/* The path of slurm.conf, or NULL if this host has no file. */
	char *conf_path;
	/* From that file, or else from the controller; empty without either. */
	struct config slurm_conf;
	struct site site;

	/* Of the plugin that Slurm finds; empty and NULL until it is found. */
	char plugin_release[RELEASE_SIZE];
	char *plugin_version, *server_path;
	/* When its file was installed, or 0. */
	time_t plugin_time;
	/* The worst that check_owners() has found. */
	enum level exposure;
};

/* Reads the configuration, and reports on it. */
struct host host_read(struct findings *findings, bool quick);
bool host_has_ipv6(const struct host *host);
void host_clear(struct host *host);

#endif
