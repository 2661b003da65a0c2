# Failures around MPI_Comm_spawn, with each library that has it.
# sandbox: --nodes 3 --cpus 1
# sandbox: --conf MpiDefault=wireup

load slow

# After an error, a child spawns one of its own, whose abort ends them all.
fails_well() {
	use_mpi "$1"
	# shellcheck disable=SC2034 # for the teardown
	IGNORE_LEFTOVERS=/dev/shm/
	LIMIT=60 run salloc --quiet -N3 srun -N1 -n1 "$MPI_PROGRAMS/spawn" \
		add:1:./absent: go add:1::join,add:1::join+abort:7,go,meet go meet
	assert_status 7
	assert_matches '^spawn failed$' 1
	assert_matches '^wireup: rank 0 on n1 cannot spawn .*absent: No such file' 1
	assert_matches '^wireup: in the spawned step [0-9]+\.3, rank 0 on n. (aborted|exited) with code 7' 1
}

@test "Open MPI 4 gets an error for a missing program, and ends with a grandchild's abort" {
	fails_well openmpi4
}

@test "Open MPI 5 gets an error for a missing program, and ends with a grandchild's abort" {
	fails_well openmpi5
}

@test "MPICH 5 gets an error for a missing program, and ends with a grandchild's abort" {
	fails_well mpich5
}

@test "MVAPICH 4 gets an error for a missing program, and ends with a grandchild's abort" {
	fails_well mvapich4
}

@test "Intel MPI gets an error for a missing program, and ends with a grandchild's abort" {
	fails_well impi
}

@test "the abort of an Open MPI child that has disconnected leaves its parent running" {
	use_mpi openmpi5
	# shellcheck disable=SC2034 # for the teardown
	IGNORE_LEFTOVERS=/dev/shm/
	start family salloc --quiet -N3 srun -N1 -n1 "$MPI_PROGRAMS/spawn" add:1::join,part,abort:7 go part await:told say:on
	eventually 30 grep -q 'aborted with code 7' family.out
	touch told
	finish family
	assert_status 7
	assert_matches '^\[on\]$' 1
}
