#include "inspect/ask.h"

#include <err.h>
#include <netdb.h>
#include <signal.h>
#include <sodium.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "common/insight.h"
#include "common/link.h"
#include "glue/release.h"
#include "net/listener.h"
#include "net/ports.h"

enum {
	/*
	 * The first node, then a few others, then all: any may be down or done.
	 */
	SPREAD = 8,
	MESSENGERS_MAX = 1 + SPREAD + 1,
	WAVE_MS = 100,
	WAVES = 3,
	POLL_MS = 5,
	PATIENCE_MS = 3000,
	CENSUS_MAX = 256 * 1024 * 1024,
};

struct asking {
	struct loop *loop;
	struct identity self;
	uint16_t port;
	char *socket_path;
	host_list_t nodes;
	struct blob *purpose;

	/* Processes, since slurm_forward_data() blocks; 0 once reaped. */
	pid_t messengers[MESSENGERS_MAX];
	int sent, refused, wave;
	uint64_t started_ms;
	struct timer poll;

	/* One of them is set in the end. */
	int hub;
	const char *problem;
};

struct hearing {
	struct blob *census;
	bool done;
	const char *problem;
};

static const char silence[] = "its srun does not answer";

/* The one that this host would use towards that node. Nothing is sent. */
static bool find_own_address(const char *node, char host[NI_MAXHOST])
{
	slurm_addr_t address;
	socklen_t size = sizeof(address);
	int fd;

	if (slurm_conf_get_addr(node, &address, 0) != SLURM_SUCCESS)
		return false;
	fd = socket(address.ss_family, SOCK_DGRAM, 0);
	return !connect(fd, (struct sockaddr *)&address, size) &&
	       !getsockname(fd, (struct sockaddr *)&address, &size) &&
	       !getnameinfo((struct sockaddr *)&address, size, host, NI_MAXHOST,
			    NULL, 0, NI_NUMERICHOST);
}

bool inquiry_deliver(const struct inquiry *inquiry, host_list_t to)
{
	char *names = slurm_hostlist_ranged_string_xmalloc(to);
	int count = slurm_hostlist_count(to);
	struct blob *bytes = blob_from(inquiry->secret, SECRET_SIZE);
	char host[NI_MAXHOST];

	if (!find_own_address(slurm_hostlist_shift(to), host))
		return false;
	blob_put_string(bytes, host);
	blob_put_u32(bytes, inquiry->port);
	if (inquiry->purpose)
		blob_put(bytes, inquiry->purpose->data, inquiry->purpose->size);
	/* On failure it leaves the names of those that did not. */
	return slurm_forward_data(&names, (char *)inquiry->socket_path,
				  bytes->size,
				  (char *)bytes->data) == SLURM_SUCCESS ||
	       slurm_hostlist_count(slurm_hostlist_create(names)) < count;
}

/* To the node at that place in the list, or to all for -1. */
static void send_messenger(struct asking *asking, int place)
{
	struct inquiry inquiry = { .socket_path = asking->socket_path,
				   .secret = asking->self.secret,
				   .port = asking->port,
				   .purpose = asking->purpose };
	pid_t pid = fork();

	if (!pid) {
		/* libslurm would complain of each node that is down. */
		close(STDERR_FILENO);
		for (int i = 0; i < place; i++)
			slurm_hostlist_shift(asking->nodes);
		if (place >= 0)
			asking->nodes = slurm_hostlist_create(
				slurm_hostlist_shift(asking->nodes));
		_exit(!inquiry_deliver(&inquiry, asking->nodes));
	}
	if (pid > 0)
		asking->messengers[asking->sent++] = pid;
}

static void send_wave(struct asking *asking)
{
	int count = slurm_hostlist_count(asking->nodes);
	int spread = MIN(SPREAD, count - 1);

	if (asking->wave == 0)
		send_messenger(asking, 0);
	for (int i = 1; asking->wave == 1 && i <= spread; i++)
		send_messenger(asking, i * (count - 1) / spread);
	if (asking->wave == 2 && count > 1 + SPREAD)
		send_messenger(asking, -1);
	asking->wave++;
}

static void on_poll(void *owner)
{
	struct asking *asking = owner;
	uint64_t elapsed = now_ms() - asking->started_ms;
	int status;

	for (int i = 0; i < asking->sent; i++) {
		if (asking->messengers[i] &&
		    waitpid(asking->messengers[i], &status, WNOHANG) > 0) {
			asking->messengers[i] = 0;
			asking->refused += status != 0;
		}
	}
	if (elapsed >= PATIENCE_MS)
		asking->problem = silence;
	else if (asking->wave == WAVES && asking->refused == asking->sent)
		asking->problem =
			"it does not run under --mpi=wireup, or has ended";
	else if (asking->wave < WAVES && asking->hub < 0 &&
		 (asking->refused == asking->sent ||
		  elapsed >= (uint64_t)asking->wave * WAVE_MS))
		send_wave(asking);
	loop_after(asking->loop, &asking->poll, POLL_MS);
}

static bool admit(void *owner, uint32_t node)
{
	const struct asking *asking = owner;

	return asking->hub < 0;
}

static void on_linked(void *owner, uint32_t node, int fd)
{
	struct asking *asking = owner;

	asking->hub = fd;
}

/* Nodes can reach this host on srun's ports. */
static struct listener *open_listener(struct asking *asking)
{
	const uint16_t *ports = slurm_conf.srun_port_range;
	struct listener_setup setup = { .loop = asking->loop,
					.self = &asking->self,
					.node_count = 1,
					.owner = asking,
					.admit = admit,
					.linked = on_linked };
	slurm_addr_t address;
	int fd;

	slurm_setup_addr(&address, 0);
	fd = listen_in_range(&address,
			     ports ? (struct port_range){ ports[0], ports[1] }
				   : (struct port_range){ 0 });
	asking->port = address_port(&address);
	return fd < 0 ? NULL : listener_create(&setup, fd);
}

static void recall_messengers(const struct asking *asking)
{
	for (int i = 0; i < asking->sent; i++) {
		if (asking->messengers[i]) {
			kill(asking->messengers[i], SIGKILL);
			waitpid(asking->messengers[i], NULL, 0);
		}
	}
}

int ask_for_call(uint32_t job_id, uint32_t step_id, const char *nodes,
		 struct blob *purpose, const char **problem)
{
	struct asking asking = {
		.loop = loop_create(),
		.self.node = NODE_HUB,
		.purpose = purpose,
		.started_ms = now_ms(),
		.poll = { .expired = on_poll, .owner = &asking },
		.hub = -1,
	};
	struct listener *listener;

	*problem = "this host has no free port in SrunPortRange for the answer";
	if (!asking.loop)
		return -1;
	listener = open_listener(&asking);
	if (listener) {
		randombytes_buf(asking.self.secret, SECRET_SIZE);
		asking.socket_path = must_format(INQUIRY_SOCKET_FORMAT,
						 slurm_conf.slurmd_spooldir,
						 job_id, step_id);
		asking.nodes = slurm_hostlist_create(nodes);
		loop_after(asking.loop, &asking.poll, 0);
		while (asking.hub < 0 && !asking.problem)
			loop_run(asking.loop, true);
		*problem = asking.hub < 0 ? asking.problem : NULL;
		recall_messengers(&asking);
		listener_destroy(listener);
		slurm_hostlist_destroy(asking.nodes);
		free(asking.socket_path);
	}
	loop_destroy(asking.loop);
	return asking.hub;
}

static void finish(struct hearing *hearing, const char *problem)
{
	if (!hearing->done)
		hearing->problem = problem;
	hearing->done = true;
}

static void on_frame(void *owner, const struct frame *frame)
{
	struct hearing *hearing = owner;

	blob_put(hearing->census, frame->payload.data, frame->payload.size);
	if (hearing->census->size > CENSUS_MAX)
		finish(hearing, "its answer is too long");
	else if (frame->type == FRAME_LAST_CHUNK)
		finish(hearing, NULL);
}

static void on_ended(void *owner, const char *why)
{
	finish(owner, "it has ended");
}

static void on_silence(void *owner)
{
	finish(owner, silence);
}

struct blob *ask_step(uint32_t job_id, uint32_t step_id, const char *nodes,
		      const char **problem)
{
	struct hearing hearing = { 0 };
	struct timer patience = { .expired = on_silence, .owner = &hearing };
	int fd = ask_for_call(job_id, step_id, nodes, NULL, problem);
	struct link_setup setup = { .owner = &hearing,
				    .received = on_frame,
				    .ended = on_ended };
	struct link *hub;

	if (fd < 0)
		return NULL;
	setup.loop = loop_create();
	if (!setup.loop)
		err(EXIT_FAILURE, "cannot set up");
	hearing.census = blob_create();
	hub = link_create(&setup);
	link_attach(hub, fd);
	loop_after(setup.loop, &patience, PATIENCE_MS);
	while (!hearing.done)
		loop_run(setup.loop, true);
	link_destroy(hub);
	loop_destroy(setup.loop);
	*problem = hearing.problem;
	if (!*problem)
		return hearing.census;
	blob_drop(hearing.census);
	return NULL;
}
