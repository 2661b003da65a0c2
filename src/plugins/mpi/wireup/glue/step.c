#include "glue/step.h"

#include <sched.h>
#include <signal.h>
#include <sodium.h>

#include "common/insight.h"
#include "glue/container.h"
#include "glue/hosts.h"
#include "src/slurmd/common/xcpuinfo.h"

enum {
	/* The layout is srun's word, and each node costs root some memory. */
	NODES_MAX = 65536
};

struct slurm_view {
	const stepd_step_rec_t *record;
	struct hosts hosts;
	/* By rank; NULL unless the step is heterogeneous. */
	const uint32_t *component_of;
	/* The names are the user's, and a controller that is down is slow. */
	bool asked_in_vain;
};

/* Returns the rank of this node's first task. */
static uint32_t read_layout(struct step *step, const stepd_step_rec_t *record)
{
	const launch_tasks_request_msg_t *launch = record->msg;
	struct slurm_view *view = step->slurm;

	if (record->het_job_offset == NO_VAL || !record->het_job_tids) {
		view->hosts = (struct hosts){
			.node_count = launch->nnodes,
			.rank_count = launch->ntasks,
			.names = hostlist_create(launch->complete_nodelist),
			.task_counts = launch->tasks_to_launch,
			.ranks = launch->global_task_ids,
		};
		return record->task[0]->gtid;
	}
	if (record->het_job_id && record->het_job_id != NO_VAL)
		step->job_id = record->het_job_id;
	view->hosts = (struct hosts){
		.node_count = record->het_job_nnodes,
		.rank_count = record->het_job_ntasks,
		.names = hostlist_create(record->het_job_node_list),
		.task_counts = record->het_job_task_cnts,
		.ranks = record->het_job_tids,
	};
	view->component_of = record->het_job_tid_offsets;
	return record->task[0]->gtid + record->het_job_task_offset;
}

/* By rank, since the components of a step may share a host. */
static bool find_own_node(struct step *step, uint32_t first_rank)
{
	const struct hosts *hosts = &step->slurm->hosts;

	step->node_count = hosts->node_count;
	step->rank_count = hosts->rank_count;
	if (hosts->node_count > NODES_MAX ||
	    hostlist_count(hosts->names) != (int)hosts->node_count)
		return false;
	for (uint32_t node = 0; node < hosts->node_count; node++) {
		if (hosts->task_counts[node] == step->task_count &&
		    hosts->ranks[node][0] == first_rank) {
			step->node = node;
			step->ranks = hosts->ranks[node];
			return true;
		}
	}
	return false;
}

/* Each of several slurmd on a host has a spool folder named after it. */
static bool may_share_host(const char *node_name, const char *spool)
{
	char host[HOST_NAME_MAX + 1] = "";

	gethostname(host, sizeof(host));
	if (!strchr(node_name, '.'))
		host[strcspn(host, ".")] = '\0';
	return strstr(spool, node_name) && strcmp(host, node_name);
}

static void name_files(struct step *step, const stepd_step_rec_t *record)
{
	const char *scratch = step->settings.site.scratch;
	char *spool = slurm_conf_expand_slurmd_path(slurm_conf.slurmd_spooldir,
						    step->node_name, NULL);
	char *temporary = slurm_conf_expand_slurmd_path(
		*scratch ? scratch : slurm_conf.tmp_fs, step->node_name, NULL);

	step->inquiry_socket =
		must_format(INQUIRY_SOCKET_FORMAT, spool,
			    record->step_id.job_id, step->step_id);
	step->scratch =
		must_format("%s/" NAMESPACE_FORMAT ".%08x", temporary,
			    step->job_id, step->step_id, randombytes_random());
	step->may_share_host = may_share_host(step->node_name, spool);
	xfree(spool);
	xfree(temporary);
}

static void note_complaint(void *owner, const char *text)
{
	blob_print(owner, "wireup: %s\n", text);
}

/* A slow name service must not hold up a step, so ranks look a name up. */
static void find_own_host(struct step *step)
{
	struct sockaddr_storage address = step->attachment.address;

	step->node_addr = slurm_conf_get_address(step->node_name);
	/* Behind NAT, NodeAddr is not an address that the node itself has. */
	if (address.ss_family ||
	    (find_known_address(step->slurm->record, step->node_addr,
				&address) &&
	     address_is_own(address)))
		address_print_routable(&address, step->own_host);
}

static void follow_settings(struct step *step, char **env)
{
	const char *reserved = getenvp(env, "SLURM_STEP_RESV_PORTS");
	struct site *site = &step->settings.site;

	site_override(site, env, note_complaint, step->complaints);
	step->node_ports = site_node_ports(site, reserved);
	step->rank_ports = site_rank_ports(site, reserved);
	step->attachment = attachment_find(&site->networks);
	find_own_host(step);
}

struct step *step_create(const void *slurm_record, char **env)
{
	const stepd_step_rec_t *record = slurm_record;
	struct step *step = must_calloc(1, sizeof(*step));

	*step = (struct step){
		.job_id = record->step_id.job_id,
		.step_id = record->step_id.step_id,
		.node_name = record->node_name,
		.task_count = record->node_tasks,
		.uid = record->uid,
		.gid = record->gid,
		.groups = record->gids,
		.group_count = record->ngids,
		.waits_for_children = record->flags & LAUNCH_WAIT_FOR_CHILDREN,
		.srun_address = record->msg->orig_addr,
		.settings = settings_get(),
		.complaints = blob_create(),
		.slurm = must_calloc(1, sizeof(*step->slurm)),
	};
	step->slurm->record = record;
	if (!ticket_take(&step->ticket, env)) {
		error("wireup: the launch did not come from srun's wireup plugin");
	} else if (!step->task_count ||
		   !find_own_node(step, read_layout(step, record))) {
		error("wireup: the step's layout lacks this node's tasks, or has over %d nodes",
		      NODES_MAX);
	} else {
		step->spared =
			!step->ticket.spawn_text &&
			(step->rank_count == 1 || (record->flags & LAUNCH_PTY));
		follow_settings(step, env);
		name_files(step, record);
		return step;
	}
	step_destroy(step);
	return NULL;
}

void step_destroy(struct step *step)
{
	hosts_clear(&step->slurm->hosts);
	blob_drop(step->complaints);
	xfree(step->node_addr);
	free(step->inquiry_socket);
	free(step->scratch);
	free(step->ticket.spawn_text);
	free(step->slurm);
	free(step);
}

static void find_components(const struct step *step, struct job *job)
{
	const uint32_t *component_of = step->slurm->component_of;

	if (!component_of)
		return;
	job->component_starts = must_calloc(step->rank_count, sizeof(uint32_t));
	for (uint32_t rank = 0; rank < step->rank_count; rank++)
		if (!rank || component_of[rank] != component_of[rank - 1])
			job->component_starts[job->component_count++] = rank;
}

static void note_container(const launch_tasks_request_msg_t *launch,
			   struct job *job)
{
	while (job->runtime_word < launch->argc &&
	       !container_is_made_by(launch->argv[job->runtime_word]))
		job->runtime_word++;
	for (uint32_t i = 0;
	     i < launch->argc && job->runtime_word < launch->argc; i++)
		texts_add(&job->container_command, launch->argv[i]);
}

struct blob *step_describe(const struct step *step, uint32_t *pids,
			   struct rankset *cpus)
{
	const stepd_step_rec_t *record = step->slurm->record;
	const launch_tasks_request_msg_t *launch = record->msg;
	bool multi_prog =
		(record->flags & LAUNCH_MULTI_PROG) && launch->argc > 1;
	struct blob *command = blob_create();
	struct blob *blob = blob_create();
	struct job job = {
		.job_id = step->job_id,
		.step_id = step->step_id,
		.node = step->node,
		.silence_limit_s = step->settings.site.timeout_s,
		.universe_size = step->ticket.universe_size,
		.withheld = OFFER_ALL & ~step->settings.site.protocols,
		.spared = step->spared,
		.tracing = step->ticket.tracing,
		.forwarding = step->settings.site.forwarding,
		.null_input = step->ticket.null_input,
		.surviving = step->settings.site.surviving,
		.scratch = step->scratch,
		.working_dir = launch->cwd ? launch->cwd : "",
		.multi_prog = multi_prog ? launch->argv[1] : "",
		.spawn_text = step->ticket.spawn_text,
		.task_count = step->task_count,
		.pids = pids,
		.cpus = cpus,
	};

	for (uint32_t i = 0; i < launch->argc && !multi_prog; i++)
		blob_print(command, "%s%s", i ? " " : "", launch->argv[i]);
	job.command = blob_text(command);
	find_components(step, &job);
	if (!multi_prog)
		note_container(launch, &job);
	job_encode(&job, blob);
	hosts_encode_layout(&step->slurm->hosts, blob);
	free(job.component_starts);
	texts_clear(&job.container_command);
	blob_drop(command);
	return blob;
}

const char *step_node_name(const struct step *step, uint32_t node)
{
	return hosts_name(&step->slurm->hosts, node);
}

bool step_node_address(const struct step *step, uint32_t node,
		       struct sockaddr_storage *address)
{
	const char *name = step_node_name(step, node);
	struct slurm_view *view = step->slurm;

	if (!slurm_conf_get_addr(name, address, 0))
		return true;
	if (view->component_of && !view->asked_in_vain)
		view->asked_in_vain = !ask_node_address(name, address);
	return view->component_of && !view->asked_in_vain;
}

static const task_record_t *task_record(const struct step *step, uint32_t task)
{
	return step->slurm->record->task[task];
}

bool step_task_is_first(const struct step *step, uint32_t task)
{
	return !task_record(step, task)->gtid;
}

char *const *step_task_argv(const struct step *step, uint32_t task)
{
	return task_record(step, task)->argv;
}

void step_replace_argv(const struct step *step, uint32_t task,
		       const struct texts *argv)
{
	task_record_t *record = step->slurm->record->task[task];

	record->argc = argv->count;
	record->argv = xcalloc(argv->count + 1, sizeof(char *));
	for (uint32_t i = 0; i < argv->count; i++)
		record->argv[i] = xstrdup(argv->each[i]);
}

/* slurmstepd's other threads write these fields without a lock. */
#define PEEK(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)

bool step_task_status(const struct step *step, uint32_t task, int *wait_status)
{
	if (!PEEK(task_record(step, task)->exited))
		return false;
	*wait_status = PEEK(task_record(step, task)->estatus);
	/* It is written second. */
	return *wait_status != -1;
}

bool step_was_cancelled(const struct step *step)
{
	for (uint32_t task = 0; task < step->task_count; task++)
		if (PEEK(task_record(step, task)->killed_by_cmd))
			return true;
	return false;
}

/* Weak, because only slurmd and slurmstepd have it. */
#pragma weak xcpuinfo_abs_to_mac

/* Binding fails only in a cpuset that the job's is about to replace. */
void step_bind_to_job_cpus(const struct step *step)
{
	cpu_set_t mask[CPUS_MAX / CPU_SETSIZE] = { 0 };
	char *list = NULL;
	bitstr_t *cpus;

	if (!xstrstr(slurm_conf.task_plugin, "affinity") ||
	    xcpuinfo_abs_to_mac(step->slurm->record->job_alloc_cores, &list))
		return;
	cpus = bit_alloc(CPUS_MAX);
	bit_unfmt(cpus, list);
	for (int cpu = 0; cpu < CPUS_MAX; cpu++)
		if (bit_test(cpus, cpu))
			CPU_SET_S(cpu, sizeof(mask), mask);
	sched_setaffinity(0, sizeof(mask), mask);
	FREE_NULL_BITMAP(cpus);
	xfree(list);
}

static bool is_task(const struct step *step, pid_t pid)
{
	for (uint32_t task = 0; task < step->task_count; task++)
		if (task_record(step, task)->pid == pid)
			return true;
	return false;
}

int step_signal_descendants(const struct step *step, int signal)
{
	pid_t *pids = NULL;
	int count = 0, signalled = 0;

	proctrack_g_get_pids(step->slurm->record->cont_id, &pids, &count);
	for (int i = 0; i < count; i++)
		if (pids[i] != getpid() && !is_task(step, pids[i]))
			signalled += !kill(pids[i], signal);
	xfree(pids);
	return signalled;
}

void step_kill_tasks(const struct step *step)
{
	proctrack_g_signal(step->slurm->record->cont_id, SIGKILL);
}

void step_cancel(const struct step *step)
{
	/* Only this id is in the credential: a heterogeneous job's is not. */
	kill_step(step->slurm->record->step_id.job_id, step->step_id);
}

void log_for_admin(const char *text)
{
	info("wireup: %s", text);
}

void log_for_user(const char *text)
{
	error("wireup: %s", text);
}
