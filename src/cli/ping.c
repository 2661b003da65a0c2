/*
 * The phases of wireup ping. A rank whose fabric fails still takes part in the
 * collectives, so that the others learn of it at once and the report is whole.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/ping.h"

/* Before a collective, another rank may spend a whole phase's time. */
static int collective_timeout(const struct ping *ping)
{
	return 2 * ping->options.timeout_ms;
}

/* The hints are on the stack: fi_allocinfo would need libfabric linked in. */
static int open_provider(struct ping *ping)
{
	struct fi_fabric_attr fabric = { .prov_name = ping->options.provider };
	struct fi_domain_attr domain = {
		.mr_mode = FI_MR_LOCAL | FI_MR_ALLOCATED | FI_MR_PROV_KEY |
			   FI_MR_VIRT_ADDR,
	};
	struct fi_info hints = {
		.caps = FI_MSG,
		.mode = FI_CONTEXT | FI_CONTEXT2,
		.fabric_attr = &fabric,
		.domain_attr = &domain,
	};

	return wireup_open(ping->wireup, &hints);
}

static int allocate_buffers(struct ping *ping)
{
	size_t size = ping->options.size, total = 2 * size * ping->side_count;

	ping->buffers = calloc(total, 1);
	if (!ping->buffers)
		return -ENOMEM;
	for (int i = 0; i < ping->side_count; i++) {
		ping->sides[i].send.buffer = ping->buffers + 2 * size * i;
		ping->sides[i].receive.buffer =
			ping->sides[i].send.buffer + size;
	}
	if (!(wireup_info(ping->wireup)->domain_attr->mr_mode & FI_MR_LOCAL))
		return 0;
	return fi_mr_reg(wireup_domain(ping->wireup), ping->buffers, total,
			 FI_SEND | FI_RECV, 0, 0, 0, &ping->region, NULL);
}

static void open_queue(struct ping *ping)
{
	struct fi_cq_attr attr = {
		.size = 2 * (size_t)ping->side_count,
		.format = FI_CQ_FORMAT_MSG,
		.wait_obj = FI_WAIT_FD,
	};
	int rc = allocate_buffers(ping);

	if (!rc)
		rc = fi_cq_open(wireup_domain(ping->wireup), &attr, &ping->cq,
				NULL);
	if (rc)
		ping_fail(ping, "cannot set up buffers and a queue: %s",
			  strerror(-rc));
	else if (wireup_bind(ping->wireup, &ping->cq->fid,
			     FI_TRANSMIT | FI_RECV))
		ping_fail(ping, "%s", wireup_error());
}

/* False if the other ranks cannot be met. */
static bool start_listening(struct ping *ping)
{
	int rc;

	if (!open_provider(ping))
		open_queue(ping);
	rc = wireup_listen(ping->wireup, ping->options.timeout_ms);
	if (rc && !ping->failed)
		ping_fail(ping, "%s", wireup_error());
	return rc != -EAGAIN && rc != -ECONNABORTED;
}

/* False if the other ranks cannot be met. */
static bool run_phases(struct ping *ping)
{
	bool listens;

	if (!start_listening(ping))
		return false;
	listens = !ping->failed;
	if (listens)
		ping_connect_led_sides(ping);
	/*
	 * Ranks accept while they wait here, and later read only their queue.
	 */
	if (wireup_barrier(ping->wireup, collective_timeout(ping))) {
		ping_fail(ping, "%s", wireup_error());
		return false;
	}
	if (listens) {
		ping_accept_other_sides(ping);
		ping_exchange_messages(ping);
	}
	return ping_report(ping, collective_timeout(ping));
}

static void finish(struct ping *ping, bool in_step)
{
	int timeout_ms = in_step ? collective_timeout(ping) : 0;

	if (wireup_close(ping->wireup, timeout_ms) && in_step)
		ping_fail(ping, "%s", wireup_error());
	if (ping->region)
		fi_close(&ping->region->fid);
	if (ping->cq)
		fi_close(&ping->cq->fid);
	if (wireup_finalize(ping->wireup))
		ping_fail(ping, "%s", wireup_error());
	free(ping->buffers);
	free(ping->sides);
}

/* wireup runs it, with its own arguments: the first is "ping". */
int main(int argc, char **argv)
{
	struct ping ping = { 0 };
	int status = argc < 2 ? EXIT_USAGE
			      : ping_parse_options(&ping.options, argc - 1,
						   argv + 1);

	if (status >= 0)
		return status;
	if (wireup_init(&ping.wireup)) {
		fprintf(stderr, "wireup ping: %s\n", wireup_error());
		return EXIT_FAILURE;
	}
	ping.rank = wireup_rank(ping.wireup);
	ping.size = wireup_size(ping.wireup);
	gethostname(ping.host, sizeof(ping.host) - 1);
	if (!ping_plan_sides(&ping))
		ping_fail(&ping, "out of memory");
	finish(&ping, !ping.failed && run_phases(&ping));
	return ping.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
