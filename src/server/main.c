/*
 * wireup-server: one a node, as the job's user, started by the plugin. The
 * first line that it writes to standard error becomes part of the user's
 * message.
 */
#include <err.h>
#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/link.h"
#include "server/confine.h"
#include "server/pmi/channels.h"
#include "server/pmix/front.h"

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

static void read_job(struct job *job)
{
	void *bytes = MAP_FAILED;
	const char *problem;
	struct stat file;

	if (!fstat(SERVER_FD_JOB, &file))
		bytes = mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE,
			     SERVER_FD_JOB, 0);
	if (bytes == MAP_FAILED)
		err(EXIT_FAILURE, "cannot read the step's description");
	problem = job_decode(reader_of(bytes, file.st_size), job);
	if (problem)
		errx(EXIT_FAILURE, "%s", problem);
}

static void serve(const struct job *job, struct loop *loop)
{
	struct process process = { 0 };
	struct channels *channels;
	struct pmix_front *pmix;

	process.plugin = link_create(&(struct link_setup){
		.loop = loop,
		.owner = &process,
		.received = on_frame,
		.ended = on_plugin_gone,
	});
	link_attach(process.plugin, SERVER_FD_PLUGIN);
	process.server = server_create(job, loop, send_frame, &process);
	channels = channels_create(process.server, SERVER_FD_FIRST_CHANNEL);
	pmix = pmix_front_create(process.server, SERVER_FD_PMIX_LISTENER);

	send_frame(&process, FRAME_READY, NODE_HUB, (struct slice){ 0 });
	while (!process.over)
		loop_run(loop, true);

	pmix_front_destroy(pmix);
	channels_destroy(channels);
	server_destroy(process.server);
	link_destroy(process.plugin);
}

int main(int argc, char **argv)
{
	struct loop *loop;
	struct job job;
	sigset_t all;

	confine_to_user(argc - 1, argv + 1);
	/* A stray "pkill -u" must not cost the ranks their server. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	umask(S_IRWXG | S_IRWXO);
	read_job(&job);
	loop = loop_create();
	if (!loop || chdir("/") || sodium_init() < 0)
		err(EXIT_FAILURE, "cannot set up");
	confine_system_calls();

	serve(&job, loop);
	loop_destroy(loop);
	job_clear(&job);
	return EXIT_SUCCESS;
}
