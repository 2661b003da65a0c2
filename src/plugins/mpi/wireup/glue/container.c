#include "glue/container.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/alloc.h"
#include "glue/release.h"

/* An image, NAME.sif, can be run as a program. */
static const char *const apptainers[] = { "apptainer", "singularity", "sif",
					  NULL };
static const char *const other_runtimes[] = { "bwrap",	"ch-run",  "enroot",
					      "podman", "unshare", NULL };
static const char *const launchers[] = { "mpiexec", "mpirun", "srun", NULL };

static bool is_part_of_name(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '-';
}

static bool has_name(const char *text, const char *name)
{
	for (const char *at = text; (at = strstr(at, name)); at++)
		if ((at == text || !is_part_of_name(at[-1])) &&
		    !is_part_of_name(at[strlen(name)]))
			return true;
	return false;
}

/* Anywhere, since env, time or sh -c may come first. */
static bool mentions(char *const *argv, const char *const *names)
{
	for (; *argv; argv++)
		for (size_t i = 0; names[i]; i++)
			if (has_name(*argv, names[i]))
				return true;
	return false;
}

/* Even under --cleanenv, Apptainer sets NAME to APPTAINERENV_NAME. */
static void pass_to_apptainer(char ***env)
{
	static const char *const names[] = {
		"I_MPI_NODEMAP_ALGORITHM",
		"MPIR_CVAR_CH4_CMA_ENABLE",
		"MPIR_CVAR_PMI_VERSION",
		"OMPI_MCA_orte_precondition_transports",
		"OMPI_MCA_sharedfp",
		"PMIX_BFROP_BUFFER_TYPE",
		"PMIX_GDS_MODULE",
		"PMIX_HOSTNAME",
		"PMIX_MCA_ptl_base_handshake_wait_time",
		"PMIX_NAMESPACE",
		"PMIX_RANK",
		"PMIX_SECURITY_MODE",
		"PMIX_SERVER_URI2",
		"PMIX_SERVER_URI21",
		"PMIX_SERVER_URI3",
		"PMIX_SERVER_URI4",
		"PMIX_SERVER_URI41",
		"PMIX_VERSION",
		"PMI_FD",
		"PMI_JOBID",
		"PMI_RANK",
		"PMI_SIZE",
		"WIREUP_NODE_ADDR",
		"WIREUP_RANK_PORTS",
		/* Without these, Open MPI 4 does not look for a server. */
		"SLURM_JOBID",
		"SLURM_NODELIST",
		"SLURM_STEP_ID",
	};
	static const char *const prefixes[] = { "APPTAINERENV_",
						"SINGULARITYENV_" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		const char *value = getenvp(*env, names[i]);

		for (size_t j = 0; value && j < COUNT_OF(prefixes); j++) {
			char *name = must_format("%s%s", prefixes[j], names[i]);

			env_array_append(env, name, value);
			free(name);
		}
	}
}

void container_prepare_task(char *const *argv, char ***env)
{
	bool apptainer = mentions(argv, apptainers);

	if (apptainer || mentions(argv, other_runtimes) ||
	    getenvp(*env, "SLURM_CONTAINER")) {
		/* MPICH would copy from neighbours by pid, across namespaces.
		 */
		env_array_append(env, "MPIR_CVAR_CH4_CMA_ENABLE", "0");
		/* Open MPI would keep shared file pointers in a private /tmp.
		 */
		env_array_append(env, "OMPI_MCA_sharedfp", "^sm");
	}
	/* They would override what another launcher tells its own ranks. */
	if (apptainer && !mentions(argv, launchers))
		pass_to_apptainer(env);
}

/*
 * Enroot's stock hook copies one task's PMI_RANK into the container that a
 * node's tasks share, and Pyxis would give it to them all. So this adds it to
 * --container-env, in the form that slurmstepd hands to Pyxis, if there is one,
 * and then removes. Since Slurm 24.05, srun's own option takes its place.
 */
void container_prepare_launch(char ***env)
{
	static const char option[] = "_SLURM_SPANK_OPTION_pyxis_container_env";
	const char *others = getenv(option);

	if (!others)
		others = getenv("PYXIS_CONTAINER_ENV");
	env_array_overwrite_fmt(env, option, "PMI_RANK%s%s",
				others && *others ? "," : "",
				others ? others : "");
}
