#!/bin/bash
# An Enroot hook for steps that wireup launches: link it into
# /etc/enroot/hooks.d. It works with or without 50-slurm-pmi.sh, and after it.
set -euo pipefail

[[ ${SLURM_MPI_TYPE-} == wireup ]] || exit 0

# Pyxis withholds PMI_FD. It starts one container for all of a node's tasks,
# which keep their own variables except for those that the container has. The
# stock hook has given it one task's rank.
if [[ ! ${PMI_FD-} ]]; then
	sed -i '/^PMI_RANK=/d' "$ENROOT_ENVIRON"
	exit
fi

# Under "enroot start", a task has only what hooks pass on.
for name in "${!PMI_@}" "${!PMIX_@}" "${!SLURM_@}" "${!WIREUP_@}" \
	I_MPI_NODEMAP_ALGORITHM MPIR_CVAR_CH4_CMA_ENABLE MPIR_CVAR_PMI_VERSION \
	OMPI_MCA_orte_precondition_transports OMPI_MCA_sharedfp; do
	[[ ! -v $name || ${!name} == *$'\n'* ]] || printf '%s=%s\n' "$name" "${!name}"
done >>"$ENROOT_ENVIRON"
