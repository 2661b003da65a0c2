# Each MPI library crosses the sandbox's nodes under a plugin of Slurm's own,
# so that a failure under wireup is not the sandbox's or the harness's.
# sandbox: --nodes 2

load harness/cluster

runs_under() {
	use_mpi "$1"
	need_slurm_plugin "$2"
	run srun --mpi="$2" -N2 -n4 --ntasks-per-node 2 "$MPI_PROGRAMS/world"
	assert_success
	assert_matches '^rank=[01] size=4 .* host=n1 local=0,1 sum=6$' 2
	assert_matches '^rank=[23] size=4 .* host=n2 local=2,3 sum=6$' 2
}

@test "Debian's Open MPI runs under Slurm's pmix" {
	runs_under openmpi4 pmix
}

@test "Open MPI 5 runs under Slurm's pmix" {
	runs_under openmpi5 pmix
}

@test "Debian's MPICH runs under Slurm's pmi2" {
	runs_under mpich4 pmi2
}

@test "MPICH 5 runs under Slurm's pmi2" {
	runs_under mpich5 pmi2
}

@test "MVAPICH 4 runs under Slurm's pmi2" {
	runs_under mvapich4 pmi2
}

@test "Intel MPI runs under Slurm's pmix" {
	runs_under impi pmix
}
