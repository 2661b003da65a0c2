#include "glue/container.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/alloc.h"
#include "glue/release.h"

#define PYXIS_OPTION "_SLURM_SPANK_OPTION_pyxis_"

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

bool container_is_made_by(char *word)
{
	char *argv[] = { word, NULL };

	return mentions(argv, apptainers) || mentions(argv, other_runtimes);
}

bool container_is_asked_for(void)
{
	return getenv("SLURM_CONTAINER") ||
	       getenv(PYXIS_OPTION "container_image") ||
	       getenv(PYXIS_OPTION "container_name") ||
	       getenv("PYXIS_CONTAINER_IMAGE") ||
	       getenv("PYXIS_CONTAINER_NAME");
}

/* Even under --cleanenv, Apptainer sets NAME to APPTAINERENV_NAME. */
static const char *const carriers[] = { "APPTAINERENV_", "SINGULARITYENV_" };

/* Not all of PMIX_*, which may hold the paths of the host's libpmix. */
static bool is_needed_inside(const char *entry)
{
	static const char *const starts[] = {
		"I_MPI_NODEMAP_ALGORITHM=",
		"MPIR_CVAR_CH4_CMA_ENABLE=",
		"MPIR_CVAR_PMI_VERSION=",
		"OMPI_MCA_orte_precondition_transports=",
		"OMPI_MCA_sharedfp=",
		"PMIX_BFROP_BUFFER_TYPE=",
		"PMIX_GDS_MODULE=",
		"PMIX_HOSTNAME=",
		"PMIX_MCA_ptl_base_",
		"PMIX_NAMESPACE=",
		"PMIX_RANK=",
		"PMIX_SECURITY_MODE=",
		"PMIX_SERVER_URI",
		"PMIX_VERSION=",
		"PMI_",
		"WIREUP_",
		/* Without these, Open MPI 4 does not look for a server. */
		"SLURM_JOBID=",
		"SLURM_NODELIST=",
		"SLURM_STEP_ID=",
	};

	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (!strncmp(entry, starts[i], strlen(starts[i])))
			return strchr(entry, '=');
	return false;
}

static char *name_of(const char *carrier, const char *entry)
{
	return must_format("%s%.*s", carrier, (int)strcspn(entry, "="), entry);
}

/* An outer step's would lead every rank to that step's server. */
static void forget_carried(char **env, const char *carrier)
{
	size_t length = strlen(carrier);
	char **entries = env_array_copy((const char **)env);

	for (char **entry = entries; *entry; entry++) {
		if (!strncmp(*entry, carrier, length) &&
		    is_needed_inside(*entry + length)) {
			char *name = name_of("", *entry);

			unsetenvp(env, name);
			free(name);
		}
	}
	env_array_free(entries);
}

/* Appending leaves a value that the user has set. */
static void carry(char ***env, const char *carrier)
{
	char **entries = env_array_copy((const char **)*env);

	for (char **entry = entries; *entry; entry++) {
		if (is_needed_inside(*entry)) {
			char *name = name_of(carrier, *entry);

			env_array_append(env, name, strchr(*entry, '=') + 1);
			free(name);
		}
	}
	env_array_free(entries);
}

void container_prepare_task(char *const *argv, char ***env)
{
	bool apptainer = mentions(argv, apptainers);
	bool nested = getenvp(*env, "APPTAINERENV_PMIX_RANK") ||
		      getenvp(*env, "SINGULARITYENV_PMIX_RANK");

	if (apptainer || mentions(argv, other_runtimes) ||
	    getenvp(*env, "SLURM_CONTAINER")) {
		/*
		 * MPICH would copy from neighbours by pid, across namespaces.
		 */
		env_array_append(env, "MPIR_CVAR_CH4_CMA_ENABLE", "0");
		/*
		 * Open MPI would keep shared file pointers in a private /tmp.
		 */
		env_array_append(env, "OMPI_MCA_sharedfp", "^sm");
	}
	for (size_t i = 0; i < COUNT_OF(carriers); i++) {
		if (nested)
			forget_carried(*env, carriers[i]);
		/* It would override what another launcher tells its ranks. */
		if (apptainer && !mentions(argv, launchers))
			carry(env, carriers[i]);
	}
}

/*
 * Enroot's stock hook copies one task's PMI_RANK into the container that a
 * node's tasks share, and Pyxis would give it to them all. So this adds it to
 * --container-env, in the form that slurmstepd hands to Pyxis, if there is one,
 * and then removes. Since Slurm 24.05, srun's own option takes its place.
 */
void container_prepare_launch(char ***env)
{
	static const char option[] = PYXIS_OPTION "container_env";
	const char *others = getenv(option);

	if (!others)
		others = getenv("PYXIS_CONTAINER_ENV");
	env_array_overwrite_fmt(env, option, "PMI_RANK%s%s",
				others && *others ? "," : "",
				others ? others : "");
}
