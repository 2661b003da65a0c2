/* The hooks that srun calls: they start and stop the hub. */
#include <pthread.h>
#include <sodium.h>
#include <sys/param.h>
#include <utlist.h>

#include "family/family.h"
#include "glue/container.h"
#include "glue/hooks.h"
#include "glue/hosts.h"
#include "glue/inspector.h"
#include "glue/output.h"
#include "glue/settings.h"
#include "glue/ticket.h"
#include "glue/worker.h"
#include "net/hub.h"

enum {
	/* srun opens two ports for so many nodes, after our hook. */
	NODES_PER_SRUN_PORT = 48,
	/* srun ignores 0 from the hook; this is the same to its caller. */
	EXIT_CODE_ZERO = 256,
};

/* The components of a heterogeneous step share one, from a thread each. */
struct launched_step {
	struct launched_step *next;
	uint32_t job_id, step_id;
	int components;
	struct ticket ticket;
	/* NULL when there is no hub. */
	struct worker *worker;
	struct hub *hub;
	struct family *family;
	struct hosts hosts;
	struct rankset other_fds;
	/* WIREUP_TRACE, or NULL. */
	char *trace_file;
	uint64_t launched_at;
};

static pthread_mutex_t steps_lock = PTHREAD_MUTEX_INITIALIZER;
static struct launched_step *steps;

static const char *name_of(void *owner, uint32_t node)
{
	struct launched_step *step = owner;

	return hosts_name(&step->hosts, node);
}

static void encode_layout(void *owner, struct blob *blob)
{
	const struct launched_step *step = owner;

	hosts_encode_layout(&step->hosts, blob);
}

static void on_stalled(void *owner, const struct blob *census)
{
	inspector_run("stalled", NULL, census);
}

static int invite(void *owner, const struct blob *order)
{
	const struct launched_step *step = owner;
	char *port = must_format("%u", step->ticket.hub_port);
	int fd = inspector_open("invite", port, order);

	free(port);
	return fd;
}

static void write_trace(struct launched_step *step)
{
	struct blob *trace = blob_create();

	encode_layout(step, trace);
	blob_put_u64(trace, step->launched_at);
	hub_encode_spans(step->hub, trace);
	inspector_run("trace", step->trace_file, trace);
	blob_drop(trace);
}

static void tell_user(void *owner, const char *text)
{
	const struct launched_step *step = owner;

	family_tell_user(step->family, text);
}

static bool has_unread_output(void *owner)
{
	const struct launched_step *step = owner;

	return output_is_unread(&step->other_fds, step->ticket.hub_port);
}

static void cancel_step(void *owner)
{
	const struct launched_step *step = owner;

	kill_step(step->job_id, step->step_id);
}

static void on_stop(void *owner)
{
	struct launched_step *step = owner;

	hub_finish(step->hub);
}

static void on_finished(void *owner)
{
	struct launched_step *step = owner;

	family_finish(step->family);
}

/* Never takes a port that srun needs: the step may not speak PMI at all. */
static int open_port(struct launched_step *step, const launch_info_t *launch)
{
	struct settings settings = settings_get();
	uint32_t nodes = launch->step_layout->node_cnt;
	uint32_t needed = 2 * howmany(nodes, NODES_PER_SRUN_PORT) + 1;
	int fd;

	if (!ports_are_free(settings.listen_address, settings.srun_ports,
			    needed)) {
		errno = EADDRINUSE;
		return -1;
	}
	fd = listen_in_range(&settings.listen_address, settings.srun_ports);
	step->ticket.hub_port = address_port(&settings.listen_address);
	return fd;
}

static void destroy_hub(struct launched_step *step)
{
	if (step->hub)
		hub_destroy(step->hub);
	if (step->worker)
		worker_destroy(step->worker);
	step->hub = NULL;
	step->worker = NULL;
}

static bool start_hub(struct launched_step *step, const launch_info_t *launch)
{
	struct hub_setup setup = {
		.self.node = NODE_HUB,
		.job_id = step->job_id,
		.step_id = step->step_id,
		.node_count = launch->step_layout->node_cnt,
		.cancel_patience_ms = settings_get().cancel_patience_ms,
		.owner = step,
		.name_of = name_of,
		.encode_layout = encode_layout,
		.stalled = on_stalled,
		.tell_user = tell_user,
		.output_is_unread = has_unread_output,
		.cancel_step = cancel_step,
		.invite = invite,
		.finished = on_finished,
	};
	int fd;

	if (ticket_would_leak(launch->step_layout->start_protocol_ver)) {
		/* Ranks in the container cannot even ask, so say it here. */
		if (launch->step_layout->task_cnt > 1)
			tell_user(
				step, TICKET_WITHHELD_TEXT
				": an MPI program would run as one-rank jobs. For other programs, pass --mpi=none");
		errno = TICKET_WITHHELD;
		return false;
	}
	inspector_hold();
	step->worker = worker_create(on_stop, step);
	if (!step->worker)
		return false;
	fd = open_port(step, launch);
	if (fd < 0)
		return false;
	setup.loop = worker_loop(step->worker);
	memcpy(setup.self.secret, step->ticket.secret, SECRET_SIZE);
	step->hub = hub_create(&setup, fd);
	family_join_hub(step->family, step->worker, step->hub, &setup);
	return worker_start(step->worker);
}

static struct launched_step *find_or_add(const launch_info_t *launch)
{
	bool heterogeneous = launch->het_job_id && launch->het_job_id != NO_VAL;
	uint32_t job_id =
		heterogeneous ? launch->het_job_id : launch->step_id.job_id;
	const slurm_step_layout_t *layout = launch->step_layout;
	const char *trace_file = getenv("WIREUP_TRACE");
	struct launched_step *step;

	LL_FOREACH(steps, step)
		if (step->job_id == job_id &&
		    step->step_id == launch->step_id.step_id)
			return step;
	step = must_calloc(1, sizeof(*step));
	step->job_id = job_id;
	step->step_id = launch->step_id.step_id;
	step->hosts = (struct hosts){
		.node_count = layout->node_cnt,
		.rank_count = layout->task_cnt,
		.names = hostlist_create(layout->node_list),
		.task_counts = layout->tasks,
		.ranks = layout->tids,
	};
	step->other_fds = output_list_other_fds();
	step->launched_at = now_us();
	step->ticket.null_input = is_null_device(STDIN_FILENO);
	step->ticket.tracing = trace_file && *trace_file;
	if (step->ticket.tracing)
		step->trace_file = must_strdup(trace_file);
	step->family = family_create(&step->ticket);
	LL_PREPEND(steps, step);

	randombytes_buf(step->ticket.secret, SECRET_SIZE);
	if (step->step_id != SLURM_INTERACTIVE_STEP &&
	    !start_hub(step, launch)) {
		step->ticket.hub_port = 0;
		step->ticket.hub_error = errno;
		destroy_hub(step);
	}
	return step;
}

/*
 * For srun --async, early releases of 26.05 call the hook in the job's step
 * manager. That is root, which must hold no hub, and it would never end one.
 */
static mpi_plugin_client_state_t *launch_async(char ***env)
{
	static struct launched_step none;
	struct ticket ticket = { .hub_error = TICKET_ASYNC };

	randombytes_buf(ticket.secret, SECRET_SIZE);
	ticket_put(&ticket, env);
	return &none;
}

mpi_plugin_client_state_t *mpi_p_client_prelaunch(const launch_info_t *launch,
						  char ***env)
{
	struct launched_step *step;

	if (sodium_init() < 0)
		return NULL;
	if (running_in_daemon())
		return launch_async(env);
	pthread_mutex_lock(&steps_lock);
	step = find_or_add(launch);
	step->components++;
	pthread_mutex_unlock(&steps_lock);

	/* No hook runs for salloc's shell, so nothing would take it out. */
	if (step->step_id != SLURM_INTERACTIVE_STEP)
		ticket_put(&step->ticket, env);
	container_prepare_launch(env);
	return step;
}

int mpi_p_client_fini(mpi_plugin_client_state_t *state)
{
	struct launched_step *step = state;
	const struct report *verdict = NULL;
	int result = SLURM_SUCCESS;
	bool last;

	pthread_mutex_lock(&steps_lock);
	last = step && !--step->components;
	if (last)
		LL_DELETE(steps, step);
	pthread_mutex_unlock(&steps_lock);
	if (!last)
		return result;

	if (step->hub) {
		family_stop_worker(step->family);
		result = family_exit_code(step->family);
		verdict = hub_verdict(step->hub);
		if (!result && hub_has_survived(step->hub))
			result = EXIT_CODE_ZERO;
		if (step->trace_file)
			write_trace(step);
	}
	if (verdict)
		result = verdict->exit_code ? verdict->exit_code
					    : EXIT_CODE_ZERO;
	destroy_hub(step);
	family_destroy(step->family);
	free(step->ticket.spawn_text);
	hosts_clear(&step->hosts);
	rankset_clear(&step->other_fds);
	free(step->trace_file);
	free(step);
	return result;
}
