/*
 * Calls a rank's passive endpoint from outside its step.
 *   fabric_stranger request HOST PORT   must be refused, whatever it sends
 *   fabric_stranger idle HOST PORT      holds silent connections until "leave"
 */
#include <netdb.h>
#include <sys/resource.h>

#include <rdma/fi_cm.h>

#include "api/handshake.h"
#include "fabric_rank.h"

#define IDLE_CONNECTIONS 1100

struct caller {
	struct fi_info *info;
	struct fid_fabric *fabric;
	struct fid_domain *domain;
	struct fid_eq *eq;
	struct fid_cq *cq;
};

static void open_caller(struct caller *caller, const char *host,
			const char *port)
{
	struct fi_eq_attr eq_attr = { .wait_obj = FI_WAIT_FD };
	struct fi_cq_attr cq_attr = { .format = FI_CQ_FORMAT_CONTEXT };
	struct fi_info *hints = fi_allocinfo();

	REQUIRE(hints);
	hints->caps = FI_MSG;
	hints->ep_attr->type = FI_EP_MSG;
	REQUIRE(!fi_getinfo(FI_VERSION(1, 17), host, port, 0, hints,
			    &caller->info));
	fi_freeinfo(hints);
	REQUIRE(!fi_fabric(caller->info->fabric_attr, &caller->fabric, NULL));
	REQUIRE(!fi_domain(caller->fabric, caller->info, &caller->domain,
			   NULL));
	REQUIRE(!fi_eq_open(caller->fabric, &eq_attr, &caller->eq, NULL));
	REQUIRE(!fi_cq_open(caller->domain, &cq_attr, &caller->cq, NULL));
}

static void expect_refusal(struct caller *caller, const void *data, size_t size)
{
	struct fi_eq_err_entry error = { 0 };
	uint8_t entry[512];
	struct fid_ep *ep;
	uint32_t type;

	REQUIRE(!fi_endpoint(caller->domain, caller->info, &ep, NULL));
	REQUIRE(!fi_ep_bind(ep, &caller->eq->fid, 0));
	REQUIRE(!fi_ep_bind(ep, &caller->cq->fid, FI_TRANSMIT | FI_RECV));
	REQUIRE(!fi_enable(ep));
	REQUIRE(!fi_connect(ep, caller->info->dest_addr, data, size));
	REQUIRE(fi_eq_sread(caller->eq, &type, entry, sizeof(entry), TIMEOUT,
			    0) == -FI_EAVAIL);
	REQUIRE(fi_eq_readerr(caller->eq, &error, 0) > 0);
	REQUIRE(error.err == FI_ECONNREFUSED);
	REQUIRE(!fi_close(&ep->fid));
	puts("refused");
}

static void send_requests(const char *host, const char *port)
{
	struct handshake claim = { .rank = 1, .serial = 1 };
	static struct caller caller;
	uint8_t data[256] = { 0 };
	struct key other_step;

	open_caller(&caller, host, port);
	expect_refusal(&caller, NULL, 0);
	expect_refusal(&caller, data, sizeof(data));
	REQUIRE(!key_generate(&other_step));
	handshake_encode(&claim, HANDSHAKE_REQUEST, &other_step, data);
	expect_refusal(&caller, data, HANDSHAKE_SIZE);
}

static void hold_connections(const char *host, const char *port)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *target;
	struct rlimit limit;

	REQUIRE(!getrlimit(RLIMIT_NOFILE, &limit));
	limit.rlim_cur = limit.rlim_max;
	REQUIRE(!setrlimit(RLIMIT_NOFILE, &limit));
	REQUIRE(!getaddrinfo(host, port, &hints, &target));
	/* The first hangs up at once, as a port scan does. */
	for (int i = 0; i <= IDLE_CONNECTIONS; i++) {
		int fd = socket(target->ai_family, SOCK_STREAM, 0);

		REQUIRE(fd >= 0);
		REQUIRE(!connect(fd, target->ai_addr, target->ai_addrlen));
		if (i == 0)
			close(fd);
	}
	freeaddrinfo(target);
	make_file("strangers-done");
	await_file("leave");
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 4);
	if (!strcmp(argv[1], "idle"))
		hold_connections(argv[2], argv[3]);
	else
		send_requests(argv[2], argv[3]);
	return 0;
}
