/*
 * wireup-server: one a node, as the job's user, started by the plugin. The
 * first line that it writes to standard error becomes part of the user's
 * message.
 */
#include <err.h>
#include <fcntl.h>
#include <pmix.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/link.h"
#include "common/offer.h"
#include "server/confine.h"
#include "server/descendants.h"
#include "server/errands.h"
#include "server/gather.h"
#include "server/pmi/channels.h"
#include "server/pmix/front.h"
#include "server/pmix/refusal.h"
#include "server/scratch.h"
#include "server/spawn/heritage.h"
#include "server/stream/switchboard.h"
#include "server/survival.h"
#include "server/topology.h"

struct process {
	struct link *plugin;
	struct server *server;
	bool over;
};

static void on_frame(void *owner, const struct frame *frame)
{
	struct process *process = owner;

	server_receive(process->server, frame);
}

/* The plugin is done with us, or slurmstepd has died. */
static void on_plugin_gone(void *owner, const char *why)
{
	struct process *process = owner;

	process->over = true;
}

static void send_frame(void *owner, enum frame_type type, uint32_t node,
		       struct slice payload)
{
	struct process *process = owner;

	link_send(process->plugin, type, node, payload);
}

static void serve(const struct job *job, struct loop *loop)
{
	struct process process = { 0 };
	struct channels *channels;
	struct pmix_front *pmix = NULL;
	struct refusal refusal;

	process.plugin = link_create(&(struct link_setup){
		.loop = loop,
		.owner = &process,
		.received = on_frame,
		.ended = on_plugin_gone,
	});
	link_attach(process.plugin, SERVER_FD_PLUGIN);
	process.server = server_create(job, loop, send_frame, &process);
	switchboard_open(process.server,
			 SERVER_FD_FIRST_CHANNEL + (int)job->task_count);
	gathers_open(process.server);
	spawner_open(process.server, heritage_examine);
	process.server->topology_file = topology_file;
	process.server->is_zombie = process_is_zombie;
	process.server->errands = errands_open(process.server);
	survival_open(process.server);
	channels = channels_create(process.server, SERVER_FD_FIRST_CHANNEL);
	if (job->withheld & OFFER_PMIX)
		refusal_start(&refusal, process.server,
			      SERVER_FD_PMIX_LISTENER);
	else
		pmix = pmix_front_create(process.server,
					 SERVER_FD_PMIX_LISTENER);

	send_frame(&process, FRAME_READY, NODE_HUB, (struct slice){ 0 });
	while (!process.over)
		loop_run(loop, true);

	if (pmix)
		pmix_front_destroy(pmix);
	channels_destroy(channels);
	server_destroy(process.server);
	link_destroy(process.plugin);
}

static int print_version(void)
{
	printf("wireup-server " PACKAGE_VERSION "\n%s\n", PMIx_Get_version());
	return EXIT_SUCCESS;
}

/* The plugin runs us as /proc/self/fd/0, so the kernel has named us "0". */
static void take_own_name(void)
{
	if (prctl(PR_SET_NAME, "wireup-server") ||
	    !freopen("/dev/null", "r", stdin))
		err(EXIT_FAILURE, "cannot set up");
}

/* Each PMIx client takes three descriptors. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

int main(int argc, char **argv)
{
	/*
	 * Without one it is only to clean up, after a server that was killed.
	 */
	bool has_link = fcntl(SERVER_FD_PLUGIN, F_GETFD) >= 0;
	const char *problem;
	struct loop *loop;
	struct job job;
	sigset_t all;

	if (argc == 2 && !strcmp(argv[1], "--version"))
		return print_version();
	take_own_name();
	confine_to_user(argc - 1, argv + 1);
	/* A stray "pkill -u" must not cost the ranks their server. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	umask(S_IRWXG | S_IRWXO);
	raise_descriptor_limit();
	problem = job_decode(reader_of_file(SERVER_FD_JOB), &job);
	if (problem)
		errx(EXIT_FAILURE, "%s", problem);
	loop = loop_create();
	if (!loop || chdir("/") || sodium_init() < 0)
		err(EXIT_FAILURE, "cannot set up");
	confine_system_calls();

	if (has_link)
		serve(&job, loop);
	scratch_remove(job.scratch);
	loop_destroy(loop);
	job_clear(&job);
	return EXIT_SUCCESS;
}
