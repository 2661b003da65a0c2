#include "inspect/ask.h"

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

	/* Processes, since slurm_forward_data() blocks; 0 once reaped. */
	pid_t messengers[MESSENGERS_MAX];
	int sent, refused, wave;
	uint64_t started_ms;
	struct timer poll;

	struct link *hub;
	struct blob *census;
	bool done;
	const char *problem;
};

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
				   .port = asking->port };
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

static void finish(struct asking *asking, const char *problem)
{
	if (!asking->done)
		asking->problem = problem;
	asking->done = true;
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
		finish(asking, "its srun does not answer");
	else if (asking->wave == WAVES && asking->refused == asking->sent)
		finish(asking,
		       "it does not run under --mpi=wireup, or has ended");
	else if (asking->wave < WAVES && !asking->hub &&
		 (asking->refused == asking->sent ||
		  elapsed >= (uint64_t)asking->wave * WAVE_MS))
		send_wave(asking);
	loop_after(asking->loop, &asking->poll, POLL_MS);
}

static void on_frame(void *owner, const struct frame *frame)
{
	struct asking *asking = owner;

	blob_put(asking->census, frame->payload.data, frame->payload.size);
	if (asking->census->size > CENSUS_MAX)
		finish(asking, "its answer is too long");
	else if (frame->type == FRAME_LAST_CHUNK)
		finish(asking, NULL);
}

static void on_ended(void *owner, const char *why)
{
	finish(owner, "it has ended");
}

static bool admit(void *owner, uint32_t node)
{
	const struct asking *asking = owner;

	return !asking->hub;
}

static void on_linked(void *owner, uint32_t node, int fd)
{
	struct asking *asking = owner;

	asking->hub = link_create(&(struct link_setup){ .loop = asking->loop,
							.owner = asking,
							.received = on_frame,
							.ended = on_ended });
	link_attach(asking->hub, fd);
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

struct blob *ask_step(uint32_t job_id, uint32_t step_id, const char *nodes,
		      const char **problem)
{
	struct asking asking = {
		.loop = loop_create(),
		.self.node = NODE_HUB,
		.started_ms = now_ms(),
		.poll = { .expired = on_poll, .owner = &asking },
	};
	struct listener *listener;

	*problem = "this host has no free port in SrunPortRange for the answer";
	if (!asking.loop)
		return NULL;
	listener = open_listener(&asking);
	if (listener) {
		randombytes_buf(asking.self.secret, SECRET_SIZE);
		asking.socket_path = must_format(INQUIRY_SOCKET_FORMAT,
						 slurm_conf.slurmd_spooldir,
						 job_id, step_id);
		asking.nodes = slurm_hostlist_create(nodes);
		asking.census = blob_create();
		loop_after(asking.loop, &asking.poll, 0);
		while (!asking.done)
			loop_run(asking.loop, true);
		*problem = asking.problem;
		recall_messengers(&asking);
		link_destroy(asking.hub);
		listener_destroy(listener);
		slurm_hostlist_destroy(asking.nodes);
		free(asking.socket_path);
	}
	loop_destroy(asking.loop);
	if (!*problem)
		return asking.census;
	blob_drop(asking.census);
	return NULL;
}
