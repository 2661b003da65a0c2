/* The least that a server of PMI-1 can do: a read and a write a request. */
#include <err.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "floor.h"

#define LINE_SIZE 1024
#define BATCH 64

static void set_number(const char *name, unsigned number)
{
	char text[16];

	snprintf(text, sizeof(text), "%u", number);
	setenv(name, text, 1);
}

static int start_rank(unsigned rank, char **command)
{
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair))
		err(1, "socketpair");
	set_number("PMI_RANK", rank);
	set_number("PMI_FD", pair[1]);
	if (posix_spawn(NULL, command[0], NULL, NULL, command, environ))
		errx(1, "cannot run %s", command[0]);
	close(pair[1]);
	return pair[0];
}

static void say(int fd, const char *line)
{
	if (write(fd, line, strlen(line)) < 0)
		err(1, "cannot answer a rank");
}

/* Where the whole answer to a get of that request's key is kept. */
static char *answer_for(const struct floor_node *node, const char *request)
{
	const char *numbers = strstr(request, "bench-") + strlen("bench-");
	char *next;
	size_t rank = strtoul(numbers, &next, 10);
	size_t round = strtoul(next + 1, NULL, 10);
	size_t place = (round * node->all_ranks + rank) * LINE_SIZE;

	if (place + LINE_SIZE > node->memory_size)
		errx(1, "too many values");
	return node->memory + place;
}

static void answer(const struct floor_node *node, int fd, const char *request)
{
	if (!strncmp(request, "cmd=get ", strlen("cmd=get "))) {
		say(fd, answer_for(node, request));
	} else if (!strncmp(request, "cmd=put ", strlen("cmd=put "))) {
		snprintf(answer_for(node, request), LINE_SIZE,
			 "cmd=get_result rc=0%s", strstr(request, " value="));
		say(fd, "cmd=put_result rc=0\n");
	} else {
		say(fd, "cmd=response_to_init finalize_ack kvsname=floor\n");
	}
}

void serve_pmi1(const struct floor_node *node, char **command)
{
	int *fds = calloc(node->rank_count, sizeof(*fds));
	int poller = epoll_create1(EPOLL_CLOEXEC);
	unsigned open = node->rank_count, entered = 0;
	struct epoll_event events[BATCH];
	char request[LINE_SIZE];

	set_number("PMI_SIZE", node->all_ranks);
	for (unsigned i = 0; i < node->rank_count; i++) {
		fds[i] = start_rank(node->first_rank + i, command);
		epoll_ctl(poller, EPOLL_CTL_ADD, fds[i],
			  &(struct epoll_event){ EPOLLIN, { .fd = fds[i] } });
	}
	while (open) {
		for (int i = epoll_wait(poller, events, BATCH, -1); i-- > 0;) {
			int fd = events[i].data.fd;
			ssize_t size = read(fd, request, sizeof(request) - 1);

			if (size <= 0) {
				epoll_ctl(poller, EPOLL_CTL_DEL, fd, NULL);
				open--;
				continue;
			}
			request[size] = '\0';
			if (strcmp(request, "cmd=barrier_in\n") != 0)
				answer(node, fd, request);
			else
				entered++;
		}
		if (entered < node->rank_count)
			continue;
		pthread_barrier_wait(node->barrier);
		for (; entered; entered--)
			say(fds[entered - 1], "cmd=barrier_out\n");
	}
	free(fds);
}
