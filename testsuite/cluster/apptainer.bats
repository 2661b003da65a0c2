# Ranks under Apptainer, without its setuid helper.
# sandbox: --nodes 2
# shellcheck disable=SC2154 # the harness sets them

load containers

setup() {
	cluster_setup
	[[ -e $WIREUP_CACHE/apptainer/.complete ]] || skip "Apptainer is not installed; ./dev needs micromamba for it"
	as_user unshare --user true || skip "users cannot make user namespaces here"
	need_tree_outside /tmp /var/tmp
	make_root image
	local IFS=,
	apptainer=("$WIREUP_CACHE/apptainer/bin/apptainer" --quiet exec --bind "${IMAGE_FOLDERS[*]}")
}

# Prints the options that give a clean environment what the MPI in use needs.
library_options() {
	printf -- '--env=%s\n' "${mpi_variables[@]}"
}

@test "every protocol works with --userns, --fakeroot and --containall" {
	# The actor takes its rank from Slurm's variable.
	local rank=(sh -c 'SLURM_PROCID=$PMI_RANK exec "$@"' -)
	each_protocol_works "${apptainer[@]}" --userns image
	each_protocol_works "${apptainer[@]}" --fakeroot --ignore-fakeroot-command image
	each_protocol_works "${apptainer[@]}" --containall image "${rank[@]}"
}

@test "a crash is named" {
	names_a_crash "${apptainer[@]}" --pid image
}

runs_with() {
	local options
	use_mpi "$1"
	mapfile -t options < <(library_options)
	moves_bulk "${apptainer[@]}" "${options[@]}" "${@:2}" image
}

@test "Open MPI 4 is one job under --cleanenv" { runs_with openmpi4 --cleanenv; }
@test "MPICH 5 is one job under --cleanenv" { runs_with mpich5 --cleanenv; }
@test "Open MPI 5 is one job under --containall" { runs_with openmpi5 --containall; }
@test "MPICH 5 is one job under --containall" { runs_with mpich5 --containall; }
