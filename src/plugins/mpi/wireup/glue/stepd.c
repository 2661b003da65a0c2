/* The hooks that slurmstepd calls: they run the node, and set up each task. */
#include <sodium.h>
#include <stdio.h>

#include "glue/container.h"
#include "glue/hooks.h"
#include "glue/newborn.h"
#include "glue/step.h"
#include "node/channel.h"
#include "node/node.h"

static struct step *step;
static struct node *node;

int mpi_p_slurmstepd_prefork(const stepd_step_rec_t *record, char ***env)
{
	step = sodium_init() < 0 ? NULL : step_create(record, *env);
	if (!step)
		return SLURM_ERROR;
	node = node_start(step);
	if (!node) {
		error("wireup: cannot set up the step: %m");
		return SLURM_ERROR;
	}
	return SLURM_SUCCESS;
}

/* What an outer launcher left would lead a rank to the wrong server. */
static void unset_prefixed(char **env, const char *prefix)
{
	size_t i = 0;

	while (env[i]) {
		char *name;

		if (strncmp(env[i], prefix, strlen(prefix)) ||
		    !strchr(env[i], '=')) {
			i++;
			continue;
		}
		name = xstrndup(env[i], strcspn(env[i], "="));
		unsetenvp(env, name);
		xfree(name);
	}
}

static void offer_pmix(char ***env, uint32_t rank)
{
	/* A client reads the newest of these that it knows. */
	static const char *const uri_names[] = {
		"PMIX_SERVER_URI2", "PMIX_SERVER_URI21", "PMIX_SERVER_URI3",
		"PMIX_SERVER_URI4", "PMIX_SERVER_URI41",
	};

	unset_prefixed(*env, "PMIX_SERVER_URI");
	for (size_t i = 0; i < COUNT_OF(uri_names); i++)
		env_array_overwrite_fmt(env, uri_names[i],
					SERVER_NAMESPACE_FORMAT
					".%u;tcp4://127.0.0.1:%u",
					step->job_id, step->step_id, step->node,
					node_pmix_port(node));
	env_array_overwrite_fmt(env, "PMIX_NAMESPACE", NAMESPACE_FORMAT,
				step->job_id, step->step_id);
	env_array_overwrite_fmt(env, "PMIX_RANK", "%u", rank);
	env_array_overwrite(env, "PMIX_HOSTNAME", step->node_name);
	env_array_overwrite(env, "PMIX_VERSION", SERVER_PMIX_VERSION);
	env_array_overwrite(env, "PMIX_SECURITY_MODE", "native");
	env_array_overwrite(env, "PMIX_GDS_MODULE", "hash");
	env_array_overwrite(env, "PMIX_BFROP_BUFFER_TYPE",
			    "PMIX_BFROP_BUFFER_NON_DESC");
	/* A client that tired of waiting would run on as a one-rank job. */
	env_array_append(env, "PMIX_MCA_ptl_base_handshake_wait_time",
			 "31536000");
	/* In MiB. Some releases would drop a value of more than 16 or 32. */
	env_array_append(env, "PMIX_MCA_ptl_base_max_msg_size", "4096");
}

static void offer_pmi(char ***env, uint32_t rank, int fd)
{
	env_array_overwrite_fmt(env, "PMI_FD", "%d", fd);
	env_array_overwrite_fmt(env, "PMI_RANK", "%u", rank);
	env_array_overwrite_fmt(env, "PMI_SIZE", "%u", step->rank_count);
	if (step->ticket.spawn_text)
		env_array_overwrite(env, "PMI_SPAWNED", "1");
	env_array_overwrite_fmt(env, "PMI_JOBID", NAMESPACE_FORMAT,
				step->job_id, step->step_id);
}

static const char *mpich_protocol(void)
{
	uint32_t offers = step->settings.site.protocols;

	if (offers & OFFER_PMI1)
		return "1";
	return offers & OFFER_PMI2 ? "2" : "x";
}

/* Open MPI 4 names its shared memory by the host and the local rank. */
static void part_nodes_of_host(char ***env)
{
	static const char name[] = "OMPI_MCA_btl_vader_backing_directory";
	const char *inherited = getenvp(*env, name);

	/* An outer step's folder is on one node only. */
	if (inherited && strstr(inherited, "/wireup."))
		unsetenvp(*env, name);
	/* The folder is made only for our own ranks, not for an mpirun's. */
	if (step->may_share_host && step->node_count > 1)
		env_array_append(env, name, step->scratch);
}

/* Appending leaves a value that the user has set. */
static void set_library_defaults(char ***env)
{
	static const char purpose[] = "Omni-Path job key";
	uint64_t key[2];

	/* Offered both PMI and PMIx, MPICH 5 would refuse to choose. */
	env_array_append(env, "MPIR_CVAR_PMI_VERSION", mpich_protocol());
	/*
	 * Intel MPI would guess the layout from Slurm's variables, and get
	 * uneven ones wrong. Over PMIx it would not, but has no MPI_APPNUM.
	 */
	env_array_append(env, "I_MPI_NODEMAP_ALGORITHM", "pmi_process_mapping");

	crypto_generichash((uint8_t *)key, sizeof(key),
			   (const uint8_t *)purpose, sizeof(purpose),
			   step->ticket.secret, SECRET_SIZE);
	env_array_append_fmt(env, "OMPI_MCA_orte_precondition_transports",
			     "%016" PRIx64 "-%016" PRIx64, key[0], key[1]);
}

static void guide_libwireup(char ***env)
{
	char *ports = port_plan_print(&step->rank_ports);

	unsetenvp(*env, "WIREUP_RANK_PORTS");
	if (step->rank_ports.range.low)
		env_array_overwrite(env, "WIREUP_RANK_PORTS", ports);
	free(ports);
	unsetenvp(*env, "WIREUP_NODE_ADDR");
	if (*step->own_host)
		env_array_overwrite(env, "WIREUP_NODE_ADDR", step->own_host);
	unsetenvp(*env, "WIREUP_NODE_HOST");
	if (!*step->own_host && step->node_addr)
		env_array_overwrite(env, "WIREUP_NODE_HOST", step->node_addr);
}

/* A step that a spawned rank starts with srun is nobody's child. */
static void forget_parent(char **env)
{
	unsetenvp(env, "OMPI_PARENT_PORT");
	unsetenvp(env, "PARENT_ROOT_PORT_NAME");
	unsetenvp(env, "PMI_SPAWNED");
}

/* Runs in the forked task, as the user. */
int mpi_p_slurmstepd_task(const task_info_t *task, char ***env)
{
	uint32_t rank = step->ranks[task->ltaskid];
	struct newborn newborn = { 0 };
	struct diversion diversion;
	struct channel channel;

	forget_parent(*env);
	if (step->ticket.spawn_text)
		newborn = newborn_prepare(step, task->ltaskid, env);
	if (!channel_open(&channel, step_task_argv(step, task->ltaskid),
			  getenvp(*env, "PATH")) ||
	    !diversion_open(&diversion, step_is_forwarded(step)) ||
	    !node_check_in(node, task->ltaskid, channel.server_end,
			   &diversion) ||
	    !diversion_apply(&diversion)) {
		error("wireup: cannot set up rank %u on %s: %m", rank,
		      step->node_name);
		return SLURM_ERROR;
	}
	/* Once for each component, which has an environment of its own. */
	if (step->complaints->size && step_task_is_first(step, task->ltaskid))
		dprintf(STDERR_FILENO, "%s", blob_text(step->complaints));
	/* Even if withheld: a rank that finds no server runs on alone. */
	offer_pmix(env, rank);
	offer_pmi(env, rank, channel.task_end);
	set_library_defaults(env);
	part_nodes_of_host(env);
	guide_libwireup(env);
	container_prepare_task(step_task_argv(step, task->ltaskid), env);
	if (step->ticket.spawn_text)
		newborn_report(&newborn, channel.task_end);
	return SLURM_SUCCESS;
}

/* Every host calls it; slurmstepd after it has reported the step's end. */
int fini(void)
{
	if (node)
		node_stop(node);
	if (step)
		step_destroy(step);
	node = NULL;
	step = NULL;
	mpi_p_conf_set(NULL);
	return SLURM_SUCCESS;
}
