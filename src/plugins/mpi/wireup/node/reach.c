#include "node/reach.h"

#include <stdlib.h>
#include <string.h>

static struct report cannot_listen(const char *who,
				   const struct port_plan *ports, int cause)
{
	struct report report;
	char *range;

	if (cause != EADDRINUSE)
		return report_make(REPORT_FATAL, 1, "%s cannot listen: %s", who,
				   strerror(cause));
	range = port_plan_describe(ports);
	report = report_make(
		REPORT_FATAL, 1,
		"%s has no free port among %s: run fewer steps at once, or widen %s",
		who, range, ports->key);
	free(range);
	return report;
}

struct report reach_report_no_hub(const struct step *step)
{
	struct port_plan ports = { .range = step->settings.site.srun_ports,
				   .key = "SrunPortRange" };

	if (step->ticket.hub_error == TICKET_WITHHELD)
		return report_make(REPORT_FATAL, 1, TICKET_WITHHELD_TEXT);
	if (step->ticket.hub_error == TICKET_ASYNC)
		return report_make(
			REPORT_FATAL, 1,
			"MPI cannot start under srun --async, since nodes meet through srun: run srun in the background instead");
	return cannot_listen("srun's host", &ports,
			     (int)step->ticket.hub_error);
}

static struct report not_on_network(const struct step *step)
{
	char *networks = site_print(&step->settings.site, SITE_NETWORK);
	struct report report = report_make(
		REPORT_FATAL, 1,
		"%s has no address on WireupNetwork=%s: bring that interface up, or mend mpi.conf",
		step->node_name, networks);

	free(networks);
	return report;
}

bool reach_listen(const struct step *step, struct mesh *mesh,
		  struct report *why)
{
	struct sockaddr_storage address =
		step->settings.site.networks.count
			? step->attachment.address
			: step->settings.listen_address;
	int fd;

	if (step->settings.site.networks.count && !address.ss_family) {
		*why = not_on_network(step);
		return false;
	}
	fd = listen_by_plan(&address, &step->node_ports);
	if (fd < 0)
		*why = cannot_listen(step->node_name, &step->node_ports, errno);
	else
		mesh_listen(mesh, fd, &address);
	return fd >= 0;
}

const char *reach_peer(const struct step *step, uint32_t peer,
		       struct sockaddr_storage *address)
{
	uint16_t port = address_port(address);

	if (!port_range_has(step->node_ports.range, port))
		return "its port is outside this node's range";
	if (step->settings.site.networks.count)
		return attachment_reaches(&step->attachment, address)
			       ? NULL
			       : "its address is outside this node's WireupNetwork";
	if (!step_node_address(step, peer, address))
		return "its NodeAddr does not resolve";
	address_set_port(address, port);
	return NULL;
}
