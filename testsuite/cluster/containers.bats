# Ranks in namespaces of their own, made by bubblewrap.
# sandbox: --nodes 2
# shellcheck disable=SC2016,SC2154 # for the task's shell; bats sets $output

load containers

setup() {
	cluster_setup
	as_user unshare --user true || skip "users cannot make user namespaces here"
	remapped=(bwrap --unshare-user --uid 0 --gid 0 --ro-bind / / --dev-bind /dev /dev
		--tmpfs /tmp --ro-bind "$WIREUP_BUILD" "$WIREUP_BUILD" --ro-bind "$WIREUP_CACHE" "$WIREUP_CACHE"
		--bind "$PWD" "$PWD")
	boxed=("${remapped[@]}" --unshare-pid --proc /proc)
	sealed=("${boxed[@]}" --unshare-ipc --dev /dev)
}

# hide WORD...: makes ./hidden, which runs a program after these words.
hide() {
	printf '#!/bin/bash\nexec %s "$@"\n' "${*@Q}" >hidden
	chmod +x hidden
}

@test "every protocol works with a remapped uid, a private /tmp and a PID namespace" {
	run srun --mpi=wireup "${boxed[@]}" sh -c 'echo $(id -u) $(id -g) $$'
	assert_output '0 0 2'
	each_protocol_works "${boxed[@]}"
}

@test "ranks of one node may each have another uid" {
	run srun --mpi=wireup -N1 -n3 sh -c 'exec bwrap --unshare-user --uid $SLURM_PROCID --gid 7 --dev-bind / / "$@"' \
		- "$ACTOR" pmix init rounds=2 finalize
	assert_quiet_success
}

@test "another user who poses as the job's in a user namespace is not served" {
	start step srun --mpi=wireup -w n1 sh -c "env >variables; mv variables ready; exec $ACTOR pmix await=go init fence finalize"
	eventually 10 test -e ready
	local variables
	mapfile -t variables < <(grep '^PMIX_' ready)
	run on_host --user bob n1 bwrap --unshare-user --uid "$(id -u alice)" --gid "$(id -g alice)" --dev-bind / / \
		env "${variables[@]}" "$ACTOR" pmix init say=served
	assert_failure
	refute_contains served
	touch go
	finish step
	assert_quiet_success
}

@test "a crash, an abort and an early exit in a container are named" {
	local protocol
	for protocol in "${PROTOCOLS[@]}"; do
		run srun --mpi=wireup -N2 -n3 "${boxed[@]}" "$ACTOR" "$protocol" init fence 1:kill=11 sleep=20000
		assert_status 139
		assert_message 'rank 1 on n1 exited with code 139 before it finalized'
	done
	run srun --mpi=wireup -N2 -n3 "${boxed[@]}" "$ACTOR" pmi1 init fence 2:abort=42 sleep=20000
	assert_status 42
	assert_message 'rank 2 on n2 aborted with code 42'
	run srun --mpi=wireup -N2 -n3 "${boxed[@]}" "$ACTOR" pmix 2:exit=3 init fence
	assert_status 3
	assert_message 'rank 2 on n2 exited with code 3 before it initialized'
}

@test "an image with a program's own libraries and no libpmix is enough" {
	use_mpi mpich4
	local files
	mapfile -t files < <(ldd "$MPI_PROGRAMS/world" | grep -o '/[^ ]*')
	[[ ${files[*]} != *libpmix* ]] || skip "this MPICH links libpmix"
	mkdir image
	cp --parents --dereference "${files[@]}" image
	cp "$MPI_PROGRAMS/world" image
	chown -R alice: image
	run srun --mpi=wireup -N2 -n3 bwrap --unshare-user --unshare-pid --uid 0 --bind image / \
		--dev-bind /dev /dev --proc /proc --ro-bind /sys /sys --tmpfs /tmp /world
	assert_world 'n1 n1 n2'
}

@test "Open MPI 4 runs where ranks have the same pid" { use_openmpi_apart && moves_bulk "${boxed[@]}"; }
@test "Open MPI 5 runs where ranks have the same pid" { use_mpi openmpi5 && moves_bulk "${boxed[@]}"; }
@test "MPICH 5 runs where ranks have the same pid" { use_mpi mpich5 && moves_bulk "${boxed[@]}"; }
@test "MVAPICH 4 runs where ranks have the same pid" { use_mpi mvapich4 && moves_bulk "${boxed[@]}"; }
@test "Intel MPI runs where ranks have the same pid" { use_mpi impi && moves_bulk "${boxed[@]}"; }

@test "Open MPI 4 runs with a private /dev/shm" { use_openmpi_apart && moves_bulk "${remapped[@]}" --dev /dev; }
@test "MPICH 4 runs with a private /dev/shm" { use_mpi mpich4 && moves_bulk "${sealed[@]}"; }
@test "Intel MPI runs with a private /dev/shm" { use_mpi impi && moves_bulk "${sealed[@]}"; }

@test "MPICH 5 copies nothing by pid when a script hides the runtime" {
	use_mpi mpich5
	hide "${boxed[@]}"
	moves_bulk ./hidden
}

@test "Open MPI keeps its neighbours, and shares a file pointer, with a private /tmp" {
	use_mpi openmpi4
	export OMPI_MCA_btl_vader_single_copy_mechanism=none
	run srun --mpi=wireup -N2 -n3 "${remapped[@]}" "$MPI_PROGRAMS/world"
	assert_world 'n1 n1 n2'
	run srun --mpi=wireup -N1 -n2 "${remapped[@]}" "$MPI_PROGRAMS/bulk" file
	assert_success
	assert_matches intact 2
}

@test "Open MPI 4 makes its own session folder where ours cannot be" {
	use_openmpi_apart
	need_tree_outside /var/tmp
	TMPDIR=/var/tmp moves_bulk "${boxed[@]}" --remount-ro /tmp --tmpfs /var/tmp
}

@test "a rank that has lost PMI_FD or the host's network fails" {
	use_mpi mpich4
	run srun --mpi=wireup -N2 -n2 bash -c 'exec {PMI_FD}>&- "$0"' "$MPI_PROGRAMS/world"
	assert_failure
	assert_contains 'Bad file descriptor'
	use_mpi openmpi4
	run srun --mpi=wireup -N2 -n2 "${sealed[@]}" --unshare-net "$MPI_PROGRAMS/world"
	assert_failure
	assert_contains MPI_Init
}

@test "a command that names no runtime gets no container's variables" {
	run srun --mpi=wireup env NAME=unshared-sift sh -c 'env | grep -E "^APPTAINERENV_|_CMA_|sharedfp|pyxis_container"'
	refute_contains '='
	run srun --mpi=wireup sh -c 'env | grep -E "^APPTAINERENV_|_CMA_"' mpiexec apptainer
	assert_output MPIR_CVAR_CH4_CMA_ENABLE=0
}

@test "Apptainer is passed all of this step's variables, and none of an outer step's" {
	export APPTAINERENV_PMIX_RANK=7 APPTAINERENV_PMI_FD=7 SINGULARITYENV_PMIX_SERVER_URI9=stale
	run srun --mpi=wireup sh -c 'env | grep -E "^(APPTAINER|SINGULARITY)ENV_"; true'
	assert_quiet_success
	run srun --mpi=wireup sh -c env apptainer
	assert_equal "$(sed -n 's/^APPTAINERENV_\(PMI\|WIREUP_\)/\1/p' <<<"$output" | sort)" \
		"$(grep '^PMI\|^WIREUP_' <<<"$output" | sort)"
	assert_matches '^SINGULARITYENV_PMIX_RANK=0$' 1
	refute_contains '=stale'
}

@test "a program that follows one in a container has its neighbours again" {
	use_mpi mpich5
	hide "${sealed[@]}"
	run srun --mpi=wireup -N1 -n2 sh -ec './hidden "$0"; "$0"' "$MPI_PROGRAMS/world"
	assert_success
	assert_matches ' local=[01] ' 2
	assert_matches ' local=0,1 ' 2
}
