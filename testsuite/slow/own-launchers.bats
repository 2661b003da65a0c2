# What doc/features.md says that a library cannot do fails under its own
# launcher too, or is not the launcher's to give.
# sandbox: --nodes 2
# sandbox: --conf SrunPortRange=
# shellcheck disable=SC2034,SC2154 # the harness reads these; bats sets them

load slow

IGNORE_LEFTOVERS='/dev/shm/|/tmp/'

# cannot MPI 'PROGRAM [ARGUMENT]'...: each fails or hangs, on the login host.
cannot() {
	local job words options=(-launcher fork -disable-auto-cleanup)
	use_mpi "$1"
	[[ $1 != openmpi* ]] || options=(--oversubscribe)
	[[ $1 != mpich4 || $(pkg-config --modversion mpich) == 4.0.* ]] || skip "this is not MPICH 4.0"
	[[ $1 != openmpi4 || $(pkg-config --modversion ompi-c) == 4.* ]] || skip "this is not Open MPI 4"
	run as_user "$MPIEXEC" "${options[@]}" -n 2 "$MPI_PROGRAMS/world"
	assert_success
	for job in "${@:2}"; do
		read -ra words <<<"$job"
		[[ ${words[0]} == outlive || ${words[0]} == shrink ]] || options=("${options[@]:0:2}")
		LIMIT=6 run as_user "$MPIEXEC" "${options[@]}" -n 4 "$MPI_PROGRAMS/${words[0]}" "${words[@]:1}"
		((status)) || fail_with_output "$job works under $MPIEXEC"
	done
}

@test "Open MPI 4 has no sessions and no ULFM" {
	cannot openmpi4 'shrink 3' 'sessions world'
}

@test "MPICH 4 outlives no rank, and has only one session, of all ranks" {
	cannot mpich4 outlive 'shrink 3' 'sessions halves' 'sessions subset' 'sessions again'
}

@test "MPICH 5 does not shrink, and needs every rank to make a communicator" {
	cannot mpich5 'shrink 3' 'sessions subset'
}

@test "MVAPICH 4 does not shrink, and has only sessions of all ranks" {
	cannot mvapich4 'shrink 3' 'sessions halves' 'sessions subset'
}

@test "Intel MPI outlives no rank, and has no second session" {
	cannot impi outlive 'shrink 3' 'sessions again'
}

@test "Open MPI 4 prints its help itself, once a rank, unless mpirun has started it" {
	use_mpi openmpi4
	[[ $(pkg-config --modversion ompi-c) == 4.* ]] || skip "this is not Open MPI 4"
	run srun --mpi=wireup -N2 -n2 env OMPI_MCA_btl_tcp_if_include=10.77.0.0/16,10.1/8 "$MPI_PROGRAMS/world"
	assert_success
	assert_matches 'An invalid value was given' 2
}
