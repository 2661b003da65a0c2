/* The dialer and the listener. */
#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "net/dialer.h"
#include "net/listener.h"
#include "sockets.h"

enum {
	STRANGERS = 1000,
	PATIENT_MS = 60000,
};

static const struct identity caller = { "the secret", 1 };
static const struct identity callee = { "the secret", 0 };

struct call {
	struct sockaddr_storage address;
	struct listener *listener;
	struct dialer *dialer;
	uint32_t refusals_left, admissions;
	int dialed, accepted;
	char failure[100];
};

static bool admit(void *owner, uint32_t node)
{
	struct call *call = owner;

	EXPECT(node == caller.node);
	call->admissions++;
	return !call->refusals_left || !call->refusals_left--;
}

static void on_accepted(void *owner, uint32_t node, int fd)
{
	struct call *call = owner;

	EXPECT(!call->accepted);
	call->accepted = fd;
}

static void on_dialed(void *owner, int fd)
{
	((struct call *)owner)->dialed = fd;
}

static void on_failed(void *owner, const char *why)
{
	struct call *call = owner;

	snprintf(call->failure, sizeof(call->failure), "%s", why);
}

static void start_listener(struct call *call, int fd)
{
	call->listener = listener_create(
		&(struct listener_setup){
			.loop = open_loop(),
			.self = &callee,
			.node_count = 2,
			.owner = call,
			.admit = admit,
			.linked = on_accepted,
		},
		fd);
}

static void dial(struct call *call, const struct identity *as,
		 uint32_t patience_ms)
{
	call->dialer = dialer_create(&(struct dialer_setup){
		.loop = open_loop(),
		.self = as,
		.peer = callee.node,
		.address = call->address,
		.patience_ms = patience_ms,
		.owner = call,
		.linked = on_dialed,
		.failed = on_failed,
	});
}

static void end_call(struct call *call)
{
	dialer_destroy(call->dialer);
	listener_destroy(call->listener);
	close_loops();
}

static bool has_no_delay(int fd)
{
	int on = 0;
	socklen_t size = sizeof(on);

	return !getsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, &size) && on;
}

/* What follows the handshake at once must be left for the link. */
static void expect_link(struct call *call)
{
	char byte = 0;

	RUN_UNTIL(call->accepted || *call->failure);
	ck_assert_str_eq(call->failure, "");
	EXPECT(write(call->accepted, "x", 1) == 1);
	RUN_UNTIL(call->dialed && read(call->dialed, &byte, 1) == 1);
	EXPECT(byte == 'x');
	EXPECT(has_no_delay(call->dialed) && has_no_delay(call->accepted));
	close(call->dialed);
	close(call->accepted);
	end_call(call);
}

static void expect_failure(struct call *call, const char *why)
{
	RUN_UNTIL(call->dialed || *call->failure);
	EXPECT_CONTAINS(call->failure, why);
	EXPECT(!call->accepted);
	end_call(call);
}

SEEDED_TEST(a_caller_that_is_turned_away_calls_again, 8)
{
	uint32_t refusals = random_below(3);
	struct call call = { .refusals_left = refusals };

	start_listener(&call, listen_on_loopback(&call.address));
	dial(&call, &caller, PATIENT_MS);
	expect_link(&call);
	EXPECT(call.admissions == refusals + 1);
}

TEST(a_wrong_secret_or_node_never_reaches_the_owner)
{
	static const struct identity strangers[] = { { "a guess", 1 },
						     { "the secret", 2 } };
	struct call calls[2] = { 0 };

	for (int i = 0; i < 2; i++) {
		start_listener(&calls[i],
			       listen_on_loopback(&calls[i].address));
		dial(&calls[i], &strangers[i], PATIENT_MS);
	}
	RUN_UNTIL(*calls[0].failure && *calls[1].failure);
	EXPECT(!calls[0].admissions && !calls[1].admissions);
	dialer_destroy(calls[1].dialer);
	listener_destroy(calls[1].listener);
	expect_failure(&calls[0], "handshake");
}

TEST(a_port_that_drops_calls_is_given_up)
{
	struct call call = { 0 };
	int fd = refuse_on_loopback(&call.address);

	/* Linux drops what does not fit in a listener's queue. */
	EXPECT(!listen(fd, 0));
	for (int i = 0; i < 4; i++)
		connect_to(&call.address);
	dial(&call, &caller, 50);
	expect_failure(&call, strerror(ETIMEDOUT));
}

TEST(a_dialer_names_both_wire_versions)
{
	struct call call = { 0 };
	int listening = listen_on_loopback(&call.address), fd;
	char *both = must_format("77, and this node version %u", WIRE_VERSION);
	uint8_t header[FRAME_HEADER_SIZE];

	dial(&call, &caller, PATIENT_MS);
	RUN_UNTIL((fd = accept(listening, NULL, NULL)) >= 0);
	frame_write_header(header, FRAME_CHALLENGE, callee.node, 0);
	header[1] = 77;
	EXPECT(write(fd, header, sizeof(header)) == sizeof(header));
	expect_failure(&call, both);
	free(both);
}

static bool was_hung_up_on(int fd)
{
	char bytes[HANDSHAKE_FRAME_MAX];
	ssize_t size;

	while ((size = read(fd, bytes, sizeof(bytes))) > 0)
		continue;
	return !size || errno == ECONNRESET;
}

TEST(a_thousand_idle_strangers_do_not_keep_a_node_out)
{
	struct call call = { 0 };
	int strangers[STRANGERS];
	struct rlimit files;

	EXPECT(!getrlimit(RLIMIT_NOFILE, &files));
	files.rlim_cur = files.rlim_max;
	EXPECT(!setrlimit(RLIMIT_NOFILE, &files));
	start_listener(&call, listen_on_loopback(&call.address));
	for (int i = 0; i < STRANGERS; i++) {
		strangers[i] = connect_to(&call.address);
		run_a_loop();
	}
	dial(&call, &caller, PATIENT_MS);
	/* Nor do they all hold a descriptor. */
	RUN_UNTIL(was_hung_up_on(strangers[STRANGERS / 2]));
	expect_link(&call);
}
