#include "node/inquiry.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <utlist.h>

#include "common/insight.h"

enum {
	/* slurmd puts the user and the length first. */
	PREAMBLE_SIZE = 8,
	/* Beyond, a newer one takes the place of the oldest. */
	CALLERS_MAX = 64,
};

struct caller {
	struct caller *prev, *next;
	struct inquiry_desk *desk;
	struct watch watch;
	uint8_t received[PREAMBLE_SIZE + INQUIRY_MAX];
	size_t received_size;
};

struct inquiry_desk {
	struct loop *loop;
	uid_t owner;
	struct link *hub;
	struct sockaddr_un address;
	struct watch listener;
	struct caller *callers;
	int caller_count;
};

static bool may_ask(const struct inquiry_desk *desk, uid_t user)
{
	return user == desk->owner || !user;
}

static void dismiss(struct inquiry_desk *desk, struct caller *caller)
{
	DL_DELETE(desk->callers, caller);
	desk->caller_count--;
	loop_close(desk->loop, &caller->watch);
	free(caller);
}

static void on_words(void *owner, uint32_t events)
{
	struct caller *caller = owner;
	struct inquiry_desk *desk = caller->desk;
	ssize_t size =
		recv(caller->watch.fd, caller->received + caller->received_size,
		     sizeof(caller->received) - caller->received_size, 0);
	struct frame inquiry = { .type = FRAME_INQUIRY };
	uint32_t user, length;

	if (size < 0 && errno == EAGAIN)
		return;
	if (size > 0) {
		caller->received_size += size;
		return;
	}
	inquiry.payload = reader_of(caller->received, caller->received_size);
	user = take_u32(&inquiry.payload);
	length = take_u32(&inquiry.payload);
	if (length && length == inquiry.payload.size && may_ask(desk, user) &&
	    !link_is_backed_up(desk->hub))
		link_forward(desk->hub, &inquiry, NODE_HUB);
	dismiss(desk, caller);
}

static void on_call(void *owner, uint32_t events)
{
	struct inquiry_desk *desk = owner;
	int fd = accept4(desk->listener.fd, NULL, NULL,
			 SOCK_NONBLOCK | SOCK_CLOEXEC);
	struct caller *caller;
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (fd < 0)
		return;
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) ||
	    !may_ask(desk, peer.uid)) {
		close(fd);
		return;
	}
	if (desk->caller_count == CALLERS_MAX)
		dismiss(desk, desk->callers);
	caller = must_calloc(1, sizeof(*caller));
	caller->desk = desk;
	caller->watch =
		(struct watch){ .fd = fd, .ready = on_words, .owner = caller };
	DL_APPEND(desk->callers, caller);
	desk->caller_count++;
	loop_watch(desk->loop, &caller->watch, EPOLLIN);
}

/* Only root can write in the spool folder. */
static bool listen_in_spool(struct inquiry_desk *desk, const char *path)
{
	int fd = desk->listener.fd;

	if (fd < 0 || strlen(path) >= sizeof(desk->address.sun_path) ||
	    fchmod(fd, S_IRUSR | S_IWUSR))
		return false;
	memcpy(desk->address.sun_path, path, strlen(path) + 1);
	unlink(path);
	return !bind(fd, (struct sockaddr *)&desk->address,
		     sizeof(desk->address)) &&
	       !lchown(path, desk->owner, (gid_t)-1) && !listen(fd, SOMAXCONN);
}

struct inquiry_desk *
inquiry_desk_open(struct loop *loop, const struct step *step, struct link *hub)
{
	struct inquiry_desk *desk = must_calloc(1, sizeof(*desk));
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	*desk = (struct inquiry_desk){
		.loop = loop,
		.owner = step->uid,
		.hub = hub,
		.address.sun_family = AF_UNIX,
		.listener = { .fd = fd, .ready = on_call, .owner = desk },
	};
	if (!listen_in_spool(desk, step->inquiry_socket)) {
		inquiry_desk_close(desk);
		return NULL;
	}
	loop_watch(loop, &desk->listener, EPOLLIN);
	return desk;
}

void inquiry_desk_close(struct inquiry_desk *desk)
{
	if (!desk)
		return;
	if (*desk->address.sun_path)
		unlink(desk->address.sun_path);
	loop_close(desk->loop, &desk->listener);
	while (desk->callers)
		dismiss(desk, desk->callers);
	free(desk);
}

/* It follows the program's name, which may itself hold a parenthesis. */
static char process_state(pid_t pid)
{
	char *name = must_format("/proc/%d/stat", pid);
	FILE *file = fopen(name, "re");
	char start[64] = "";
	const char *end_of_name;

	free(name);
	if (!file)
		return '?';
	(void)!fread(start, 1, sizeof(start) - 1, file);
	fclose(file);
	end_of_name = strrchr(start, ')');
	return end_of_name && end_of_name[1] ? end_of_name[2] : '?';
}

static struct blob *describe_tasks(const struct step *step,
				   const struct tasks *tasks, uint32_t round)
{
	const size_t task_size = 4 * sizeof(uint32_t);
	struct blob *answer = blob_create();

	blob_put_u32(answer, round);
	for (uint32_t task = 0; task < step->task_count &&
				answer->size + task_size <= FRAME_PAYLOAD_MAX;
	     task++) {
		pid_t pid = tasks_pid(tasks, task);
		int wait_status;
		bool exited = tasks_status(tasks, task, &wait_status);

		blob_put_u32(answer, pid);
		blob_put_u32(answer, exited ? 'X' : process_state(pid));
		blob_put_u32(answer, exited);
		blob_put_u32(answer, wait_status);
	}
	return answer;
}

void answer_census(const struct step *step, const struct tasks *tasks,
		   struct reader question, struct link *hub,
		   struct link *server)
{
	uint32_t round = take_u32(&question);

	if (link_is_backed_up(hub))
		return;
	link_send_blob(hub, FRAME_TASKS, NODE_HUB,
		       describe_tasks(step, tasks, round));
	if (!server)
		link_send_u32(hub, FRAME_RANKS, NODE_HUB, round);
	else if (!link_is_backed_up(server))
		link_send_u32(server, FRAME_CENSUS, NODE_HUB, round);
}
