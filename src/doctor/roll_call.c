/*
 * The first task listens at both ends of SrunPortRange, and hands each node a
 * file by sbcast: "TOKEN HOST PORT PORT". A node calls both ports in turn, and
 * says "TOKEN NAME" on the second.
 */
#include "doctor/roll_call.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/loop.h"
#include "doctor/probe.h"
#include "doctor/survey.h"
#include "net/ports.h"

enum {
	ENDS = 2,
	TOKEN_BYTES = 16,
	TEXT_SIZE = 512,
	LOOK_AGAIN_US = 20000,
	/* Nodes that share a host share the file. */
	FILE_LINGER_S = 1,
};

struct roll_call {
	const struct host_names *nodes;
	char token[2 * TOKEN_BYTES + 1];
	struct pollfd listeners[ENDS];
	uint16_t ports[ENDS];
	/* By node. */
	bool *present;
	uint32_t absent_count;
};

/* The caller frees these two. */
static char *own_step(void)
{
	return must_format("%s.%s", getenv("SLURM_JOB_ID"),
			   getenv("SLURM_STEP_ID"));
}

/* It ends in a random number, so that nobody can lay a trap there first. */
static char *notice_path(const char *ending)
{
	char *step = own_step();
	char *path = must_format("/dev/shm/wireup-doctor.%s.%s", step, ending);

	free(step);
	return path;
}

static bool listen_at_ends(struct roll_call *call, const struct host *host)
{
	for (int end = 0; end < ENDS; end++) {
		struct sockaddr_storage address = {
			.ss_family = host_has_ipv6(host) ? AF_INET6 : AF_INET
		};

		call->listeners[end].fd =
			listen_near_end(&address, host->site.srun_ports, end);
		call->listeners[end].events = POLLIN;
		call->ports[end] = address_port(&address);
		if (call->listeners[end].fd < 0)
			return false;
	}
	/* So that no caller can keep us waiting for its words. */
	return !setsockopt(call->listeners[ENDS - 1].fd, IPPROTO_TCP,
			   TCP_DEFER_ACCEPT, &patience_s, sizeof(patience_s));
}

/* Returns sbcast's complaint, which the caller frees; or NULL. */
static char *announce(const struct roll_call *call, const char *own_name,
		      const char *path)
{
	char *addresses = slurm_list_addresses();
	char *address = slurm_address_of(addresses, own_name);
	char *step = own_step(), *source;
	struct blob *notice = blob_create();
	struct answer answer;
	int file;

	blob_print(notice, "%s %s %u %u\n", call->token, address,
		   call->ports[0], call->ports[1]);
	file = blob_to_file(notice);
	fchmod(file, S_IRUSR | S_IWUSR);
	source = must_format("/proc/%d/fd/%d", getpid(), file);
	answer = slurm_ask("sbcast", "--send-libs=no", "--jobid", step, source,
			   path, NULL);
	close(file);
	blob_drop(notice);
	free(answer.text);
	free(source);
	free(step);
	free(address);
	free(addresses);
	/* Of nodes that share a host, only one makes the file. */
	if (answer.failure && strstr(answer.failure, "File exists")) {
		free(answer.failure);
		return NULL;
	}
	return answer.failure;
}

static void mark_present(struct roll_call *call, const char *name)
{
	for (uint32_t i = 0; i < call->nodes->count; i++) {
		if (call->present[i] || strcmp(call->nodes->each[i], name))
			continue;
		call->present[i] = true;
		call->absent_count--;
	}
}

static void take_caller(struct roll_call *call, int listener)
{
	int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	char text[TEXT_SIZE] = "", *name = text;

	if (fd < 0)
		return;
	if (read(fd, text, sizeof(text) - 1) > 0 &&
	    !strcmp(strsep(&name, " "), call->token) && name)
		mark_present(call, name);
	close(fd);
}

static void await_callers(struct roll_call *call)
{
	uint64_t deadline = now_ms() + patience_s * 1000ULL;

	for (uint64_t now; call->absent_count && (now = now_ms()) < deadline;) {
		poll(call->listeners, ENDS, (int)(deadline - now));
		for (int end = 0; end < ENDS; end++)
			take_caller(call, call->listeners[end].fd);
	}
}

void roll_call_hold(struct host *host, struct host_names *nodes,
		    const char *own_name)
{
	struct roll_call call = {
		.nodes = nodes,
		.listeners = { { .fd = -1 }, { .fd = -1 } },
		.present = must_calloc(nodes->count, sizeof(bool)),
		.absent_count = nodes->count,
	};
	char *ending = must_format("%08x%08x", randombytes_random(),
				   randombytes_random());
	char *path = notice_path(ending), *complaint = NULL;
	struct host_names present = { 0 };
	uint8_t secret[TOKEN_BYTES];

	randombytes_buf(secret, sizeof(secret));
	sodium_bin2hex(call.token, sizeof(call.token), secret, sizeof(secret));
	mark_present(&call, own_name);
	if (listen_at_ends(&call, host)) {
		complaint = announce(&call, own_name, path);
		await_callers(&call);
		unlink(path);
	} else {
		complaint = must_format("cannot listen: %s", strerror(errno));
	}
	for (uint32_t i = 0; i < nodes->count; i++) {
		if (call.present[i])
			host_names_add(&present, nodes->each[i]);
		else
			report_no_call_back(host, nodes->each[i], own_name,
					    complaint);
	}
	for (int end = 0; end < ENDS; end++)
		close(call.listeners[end].fd);
	host_names_clear(nodes);
	*nodes = present;
	free(call.present);
	free(complaint);
	free(ending);
	free(path);
}

/* Any user can make a file of that name. */
static bool read_notice(const char *path, char text[TEXT_SIZE])
{
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct stat status;
	bool whole;

	if (fd < 0)
		return false;
	memset(text, 0, TEXT_SIZE);
	whole = !fstat(fd, &status) && status.st_uid == geteuid() &&
		read(fd, text, TEXT_SIZE - 1) > 0 && strchr(text, '\n');
	close(fd);
	return whole;
}

/* Returns a connected socket, or -1. */
static int dial(const char *host, const char *port)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *all;
	struct timeval limit = { .tv_sec =
					 MIN(patience_s, CALL_PATIENCE_MAX_S) };
	int fd = -1;

	if (!host || !port || getaddrinfo(host, port, &hints, &all))
		return -1;
	for (struct addrinfo *each = all; each && fd < 0;
	     each = each->ai_next) {
		fd = socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
		if (fd >= 0 && (setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit,
					   sizeof(limit)) ||
				connect(fd, each->ai_addr, each->ai_addrlen))) {
			close(fd);
			fd = -1;
		}
	}
	freeaddrinfo(all);
	return fd;
}

static void call_back(char *notice)
{
	const char *token = strsep(&notice, " ");
	const char *host = strsep(&notice, " ");

	for (int end = 0; end < ENDS; end++) {
		int fd = dial(host, strsep(&notice, " \n"));

		if (fd < 0)
			return;
		if (end == ENDS - 1)
			dprintf(fd, "%s %s", token, getenv("SLURMD_NODENAME"));
		close(fd);
	}
}

/* Returns the path of the one that it has read, for the caller to free. */
static char *find_notice(char text[TEXT_SIZE])
{
	char *pattern = notice_path("*"), *path = NULL;
	glob_t found = { 0 };

	glob(pattern, GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; !path && i < found.gl_pathc; i++)
		if (read_notice(found.gl_pathv[i], text))
			path = must_strdup(found.gl_pathv[i]);
	globfree(&found);
	free(pattern);
	return path;
}

void roll_call_answer(void)
{
	uint64_t deadline = now_ms() + 2 * 1000ULL * patience_s;
	char *path, notice[TEXT_SIZE];

	while (!(path = find_notice(notice)) && now_ms() < deadline)
		usleep(LOOK_AGAIN_US);
	if (!path)
		return;
	call_back(notice);
	sleep(FILE_LINGER_S);
	unlink(path);
	free(path);
}
