#include "doctor/probe.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/loop.h"
#include "net/ports.h"

struct listener {
	struct probe *probe;
	struct watch watch;
	uint16_t port;
};

struct probe {
	struct loop *loop;
	/* In network order. */
	uint32_t own_number;
	/* As Slurm looks names up. */
	int family;
	struct attachment attachment;
	struct listener listeners[SLOT_COUNT];
	uint32_t open_calls;
	bool has_input;
};

struct call {
	struct probe *probe;
	struct watch watch;
	struct timer limit;
	uint32_t number;
	enum slot slot;
	uint16_t port;
};

struct port_plan slot_plan(const struct site *site, enum slot slot)
{
	return slot < SLOT_RANKS_LOW ? site_node_ports(site, NULL)
				     : site_rank_ports(site, NULL);
}

/* An address that every node has would otherwise pass for the other node. */
static void on_caller(void *owner, uint32_t events)
{
	const struct listener *listener = owner;
	int fd = accept4(listener->watch.fd, NULL, NULL, SOCK_CLOEXEC);

	if (fd < 0)
		return;
	send(fd, &listener->probe->own_number, sizeof(uint32_t), MSG_NOSIGNAL);
	close(fd);
}

int listen_near_end(struct sockaddr_storage *address, struct port_range range,
		    bool high_end)
{
	int fd = -1;

	for (int i = 0; fd < 0 && i <= range.high - range.low; i++) {
		uint16_t port = high_end ? range.high - i : range.low + i;

		fd = listen_in_range(address,
				     (struct port_range){ port, port });
		if (fd < 0 && errno != EADDRINUSE)
			break;
	}
	return fd;
}

/* In a range that we have filled ourselves, slots share a port. */
static bool listen_for_slot(struct probe *probe, enum slot slot,
			    struct port_range range,
			    struct sockaddr_storage address)
{
	struct listener *listener = &probe->listeners[slot];

	listener->watch.fd = listen_near_end(&address, range,
					     slot == SLOT_LINKS_HIGH ||
						     slot == SLOT_RANKS_HIGH);
	if (listener->watch.fd >= 0) {
		listener->port = address_port(&address);
		loop_watch(probe->loop, &listener->watch, EPOLLIN);
	}
	for (enum slot other = 0; !listener->port && other < slot; other++)
		if (port_range_has(range, probe->listeners[other].port))
			listener->port = probe->listeners[other].port;
	return listener->port;
}

static void report_no_port(struct host *host, const struct port_plan *plan)
{
	const char *cause = strerror(errno);
	char *ports = port_plan_describe(plan);

	found_problem(host->findings, TOPIC_PORTS, "cannot listen on %s: %s",
		      ports, cause);
	findings_advise(host->findings,
			"see who holds them, with \"ss -ltnp\", or widen %s",
			plan->key);
	free(ports);
}

struct probe *probe_create(struct host *host, uint32_t own_number)
{
	struct attachment attachment = attachment_find(&host->site.networks);
	struct sockaddr_storage address = attachment.address;
	const char *parameters =
		config_get(&host->slurm_conf, "CommunicationParameters", "");
	struct probe *probe = must_calloc(1, sizeof(*probe));

	probe->loop = loop_create();
	probe->attachment = attachment;
	probe->own_number = htonl(own_number);
	probe->family = !host_has_ipv6(host)			? AF_INET
			: strcasestr(parameters, "DisableIPv4") ? AF_INET6
								: AF_UNSPEC;
	if (!address.ss_family)
		address.ss_family = host_has_ipv6(host) ? AF_INET6 : AF_INET;
	for (enum slot slot = 0; slot < SLOT_COUNT; slot++) {
		struct port_plan plan = slot_plan(&host->site, slot);
		struct listener *listener = &probe->listeners[slot];

		listener->probe = probe;
		listener->watch = (struct watch){ .fd = -1,
						  .ready = on_caller,
						  .owner = listener };
		if (!listen_for_slot(probe, slot, plan.range, address))
			report_no_port(host, &plan);
	}
	return probe;
}

uint16_t probe_port(const struct probe *probe, enum slot slot)
{
	return probe->listeners[slot].port;
}

static void end_call(struct call *call, const char *failure)
{
	if (failure)
		printf("blocked\t%u\t%d\t%u\t%s\n", call->number, call->slot,
		       call->port, failure);
	loop_close(call->probe->loop, &call->watch);
	loop_cancel(call->probe->loop, &call->limit);
	call->probe->open_calls--;
	free(call);
}

static void on_answer(void *owner, uint32_t events)
{
	struct call *call = owner;
	uint32_t number;
	int error = 0;
	socklen_t error_size = sizeof(error);
	ssize_t size = read(call->watch.fd, &number, sizeof(number));

	/* A firewall's ICMP message may show only here. */
	if (size < 0 && errno == EAGAIN)
		getsockopt(call->watch.fd, SOL_SOCKET, SO_ERROR, &error,
			   &error_size);
	if (size < 0)
		end_call(call, strerror(error ? error : errno));
	else if (size != sizeof(number) || ntohl(number) != call->number)
		end_call(call, "another host answered");
	else
		end_call(call, NULL);
}

static void on_silence(void *owner)
{
	end_call(owner, "no answer");
}

/* A number stands for itself, whichever family Slurm uses. */
static int look_up(const struct probe *probe, const char *address,
		   struct sockaddr_storage *result)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST }, *found;
	int error = getaddrinfo(address, NULL, &hints, &found);

	hints = (struct addrinfo){ .ai_flags = AI_ADDRCONFIG,
				   .ai_family = probe->family };
	if (error)
		error = getaddrinfo(address, NULL, &hints, &found);
	if (error)
		return error;
	memcpy(result, found->ai_addr, found->ai_addrlen);
	freeaddrinfo(found);
	return 0;
}

void probe_call(struct probe *probe, uint32_t number, const char *address,
		enum slot slot, uint16_t port)
{
	struct call *call = must_calloc(1, sizeof(*call));
	struct sockaddr_storage callee = { 0 };
	int error = look_up(probe, address, &callee);

	*call = (struct call){
		.probe = probe,
		.watch = { .fd = -1, .ready = on_answer, .owner = call },
		.limit = { .expired = on_silence, .owner = call },
		.number = number,
		.slot = slot,
		.port = port,
	};
	probe->open_calls++;
	if (error) {
		end_call(call, "its NodeAddr does not resolve");
		return;
	}
	/* slurmstepd would not dial it, even if there is a route. */
	if (slot < SLOT_RANKS_LOW && probe->attachment.address.ss_family &&
	    !attachment_reaches(&probe->attachment, &callee)) {
		end_call(call, "outside the subnets of WireupNetwork");
		return;
	}
	address_set_port(&callee, port);
	call->watch.fd = socket(callee.ss_family,
				SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (call->watch.fd < 0 ||
	    (connect(call->watch.fd, (struct sockaddr *)&callee,
		     sizeof(callee)) &&
	     errno != EINPROGRESS)) {
		end_call(call, strerror(errno));
		return;
	}
	loop_watch(probe->loop, &call->watch, EPOLLIN);
	loop_after(probe->loop, &call->limit,
		   MIN(patience_s, CALL_PATIENCE_MAX_S) * 1000ULL);
}

void probe_await_calls(struct probe *probe)
{
	while (probe->open_calls)
		loop_run(probe->loop, true);
}

static void on_input(void *owner, uint32_t events)
{
	struct probe *probe = owner;

	probe->has_input = true;
}

void probe_await_input(struct probe *probe, int fd)
{
	struct watch input = { .fd = fd, .ready = on_input, .owner = probe };

	probe->has_input = false;
	loop_watch(probe->loop, &input, EPOLLIN);
	while (!probe->has_input)
		loop_run(probe->loop, true);
	loop_watch(probe->loop, &input, 0);
}

void probe_destroy(struct probe *probe)
{
	for (enum slot slot = 0; slot < SLOT_COUNT; slot++)
		loop_close(probe->loop, &probe->listeners[slot].watch);
	loop_destroy(probe->loop);
	free(probe);
}
