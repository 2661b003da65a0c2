# MPI's names and ports, with each library that has them under its own launcher.
# sandbox: --nodes 3
# shellcheck disable=SC2154 # open_job sets $job

load connect

shares_a_name() {
	use_mpi "$1"
	run srun --mpi=wireup -N2 -n2 "$MPI_PROGRAMS/meet" names
	assert_success
	assert_lines 'rank=0 first=harbour then=none' 'rank=1 first=harbour then=none'
}

joins_halves() {
	use_mpi "$1"
	run srun --mpi=wireup -N2 -n3 "$MPI_PROGRAMS/meet" halves names
	assert_success
	assert_lines 'server rank='{0,1}' remote=1 sum=3' 'client rank=2 remote=2 sum=3'
}

joins_steps() {
	use_mpi "$1"
	open_job 3
	step server n1,n2 2 "$MPI_PROGRAMS/meet" server names
	step client n2,n3 2 "$MPI_PROGRAMS/meet" client names
	assert_step server 'server rank='{0,1}' remote=2 sum=6'
	assert_step client 'client rank='{2,3}' remote=2 sum=6'
}

@test "Open MPI 4 publishes and looks up a name" { shares_a_name openmpi4; }
@test "Open MPI 5 publishes and looks up a name" { shares_a_name openmpi5; }
@test "MPICH 4 publishes and looks up a name" { shares_a_name mpich4; }
@test "MPICH 5 publishes and looks up a name" { shares_a_name mpich5; }
@test "MVAPICH 4 publishes and looks up a name" { shares_a_name mvapich4; }
@test "Intel MPI publishes and looks up a name" { shares_a_name impi; }

@test "Open MPI 4 connects two halves of a step" { joins_halves openmpi4; }
@test "Open MPI 5 connects two halves of a step" { joins_halves openmpi5; }
@test "MPICH 5 connects two halves of a step" { joins_halves mpich5; }
@test "MVAPICH 4 connects two halves of a step" { joins_halves mvapich4; }
@test "Intel MPI connects two halves of a step" { joins_halves impi; }

@test "Open MPI 4 connects two steps" { use_openmpi_apart && joins_steps openmpi4; }
@test "Open MPI 5 connects two steps" { joins_steps openmpi5; }
@test "MPICH 5 connects two steps" { joins_steps mpich5; }
@test "MVAPICH 4 connects two steps" { joins_steps mvapich4; }
@test "Intel MPI connects two steps" { joins_steps impi; }

@test "MPICH 4 opens no port, under its own launcher either" {
	use_mpi mpich4
	! pkg-config --atleast-version 4.1 mpich || skip "this MPICH is newer than 4.0"
	run as_user "$MPIEXEC" -launcher fork -n 2 "$MPI_PROGRAMS/meet" halves names
	assert_failure
	assert_contains 'not supported with ucx netmod'
}

@test "Open MPI accepts two waiting steps in turn, at a port from a file" {
	use_mpi openmpi4
	open_job 3
	step first n2 1 "$MPI_PROGRAMS/meet" client file
	step second n3 1 "$MPI_PROGRAMS/meet" client file
	step server n1 1 "$MPI_PROGRAMS/meet" server file 2
	assert_step server 'server rank=0 remote=1 sum=1'{,}
	assert_step first 'client rank=1 remote=1 sum=1'
	assert_step second 'client rank=1 remote=1 sum=1'
}

@test "Open MPI does not outwait a cancelled server, before or after connecting" {
	use_mpi openmpi4
	open_job 2
	step server n1 1 "$MPI_PROGRAMS/meet" server names 0
	eventually 10 runs_steps 1
	step client n2 1 "$MPI_PROGRAMS/meet" client names
	eventually 10 test -e calling
	scancel "$job.0"
	finish client
	assert_failure
	assert_contains MPI_Comm_connect
	finish server

	step server n1 1 "$MPI_PROGRAMS/meet" server names stay
	eventually 10 runs_steps 1
	step client n2 1 "$MPI_PROGRAMS/meet" client names stay
	eventually 10 has_printed client sum=
	scancel "$job.2"
	finish client
	assert_failure
	assert_message 'this step is connected to step 2 of its job, which has failed'
	finish server
}
