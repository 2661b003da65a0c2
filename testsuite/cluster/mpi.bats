# Six MPI libraries, with nothing set for the launcher.
# sandbox: --nodes 3
# sandbox: --conf SrunPortRange=

load wireup

sees_each_layout() {
	use_mpi "$1"
	local world=$MPI_PROGRAMS/world

	run srun --mpi=wireup -N2 --ntasks-per-node 2 -m block "$world"
	assert_world 'n1 n1 n2 n2'
	run srun --mpi=wireup -N2 --ntasks-per-node 2 -m cyclic "$world"
	assert_world 'n1 n2 n1 n2'
	run srun --mpi=wireup -N2 -n6 --exclusive -m plane=2 "$world"
	assert_world 'n1 n1 n2 n2 n1 n1'
	run srun --mpi=wireup -N2 -n4 "$world"
	assert_world 'n1 n1 n1 n2'
	printf '%s\n' n3 n1 n3 n2 n1 >hosts
	SLURM_HOSTFILE=hosts run srun --mpi=wireup -n5 -m arbitrary "$world"
	assert_world 'n3 n1 n3 n2 n1'
	run srun --mpi=wireup -n1 "$world"
	assert_world n1
}

numbers_applications() {
	use_mpi "$1"
	local world=$MPI_PROGRAMS/world

	printf '%s\n' '# two applications' "1,2 $world" '' "* $world" >programs
	run srun --mpi=wireup -N2 --ntasks-per-node 2 -n4 --multi-prog programs
	assert_world 'n1 n1 n2 n2' '1 0 0 1'
	run salloc -N3 --exclusive srun --mpi=wireup -N1 -n2 "$world" : -N2 -n2 "$world"
	assert_world 'n1 n1 n2 n3' '0 0 1 1'
}

runs_in_turn() {
	use_mpi "$1"
	printf '%s\n' '#!/bin/sh -e' 'for turn in 1 2 3; do' "$MPI_PROGRAMS/world" 'done' >script
	chmod +x script
	run srun --mpi=wireup -N2 -n3 ./script
	assert_success
	assert_matches '^rank=[0-2] size=3 .* sum=3$' 9
}

aborts() {
	use_mpi "$1"
	run srun --mpi=wireup -N2 -n4 "$MPI_PROGRAMS/abort" 3 42
	assert_status 42
	assert_contains 'last words of rank 3'
	assert_message 'rank 3 on n2 aborted with code 42'
}

# Hydra starts its proxies with srun, and a step's variables reach its ranks.
keeps_its_launcher() {
	use_mpi "$1"
	export SLURM_MPI_TYPE=wireup

	run salloc -N2 --ntasks-per-node 1 "$MPIEXEC" -n 2 "$MPI_PROGRAMS/world"
	assert_success
	assert_matches '^rank=[01] size=2 .* sum=1$' 2
	# shellcheck disable=SC2016 # for the task's shell
	run srun -N2 --ntasks-per-node 1 sh -c '[ $SLURM_PROCID = 1 ] || SLURM_OVERLAP=1 "$@"' \
		- "$MPIEXEC" -n 2 "$MPI_PROGRAMS/world"
	assert_success
	assert_matches '^rank=[01] size=2 .* sum=1$' 2
}

@test "Debian's Open MPI sees block, cyclic, plane, uneven and arbitrary layouts" { sees_each_layout openmpi4; }
@test "Debian's Open MPI numbers the applications of --multi-prog and of a : b" { numbers_applications openmpi4; }
@test "Debian's Open MPI runs three times in one script" { runs_in_turn openmpi4; }
@test "Debian's Open MPI ends the step with MPI_Abort" { aborts openmpi4; }
@test "Debian's Open MPI keeps its mpiexec in an allocation and in a step" { keeps_its_launcher openmpi4; }

@test "Open MPI 5 sees block, cyclic, plane, uneven and arbitrary layouts" { sees_each_layout openmpi5; }
@test "Open MPI 5 numbers the applications of --multi-prog and of a : b" { numbers_applications openmpi5; }
@test "Open MPI 5 runs three times in one script" { runs_in_turn openmpi5; }
@test "Open MPI 5 ends the step with MPI_Abort" { aborts openmpi5; }
@test "Open MPI 5's mpiexec works in an allocation and in a step" { keeps_its_launcher openmpi5; }

@test "Debian's MPICH sees block, cyclic, plane, uneven and arbitrary layouts" { sees_each_layout mpich4; }
@test "Debian's MPICH numbers the applications of --multi-prog and of a : b" { numbers_applications mpich4; }
@test "Debian's MPICH runs three times in one script" { runs_in_turn mpich4; }
@test "Debian's MPICH ends the step with MPI_Abort" { aborts mpich4; }
@test "Debian's MPICH keeps its mpiexec in an allocation and in a step" { keeps_its_launcher mpich4; }

@test "MPICH 5 sees block, cyclic, plane, uneven and arbitrary layouts" { sees_each_layout mpich5; }
@test "MPICH 5 numbers the applications of --multi-prog and of a : b" { numbers_applications mpich5; }
@test "MPICH 5 runs three times in one script" { runs_in_turn mpich5; }
@test "MPICH 5 ends the step with MPI_Abort" { aborts mpich5; }
@test "MPICH 5's mpiexec works in an allocation and in a step" { keeps_its_launcher mpich5; }

@test "MVAPICH 4 sees block, cyclic, plane, uneven and arbitrary layouts" { sees_each_layout mvapich4; }
@test "MVAPICH 4 numbers the applications of --multi-prog and of a : b" { numbers_applications mvapich4; }
@test "MVAPICH 4 runs three times in one script" { runs_in_turn mvapich4; }
@test "MVAPICH 4 ends the step with MPI_Abort" { aborts mvapich4; }
@test "MVAPICH 4's mpiexec works in an allocation and in a step" { keeps_its_launcher mvapich4; }

@test "Intel MPI sees block, cyclic, plane, uneven and arbitrary layouts" { sees_each_layout impi; }
@test "Intel MPI numbers the applications of --multi-prog and of a : b" { numbers_applications impi; }
@test "Intel MPI runs three times in one script" { runs_in_turn impi; }
@test "Intel MPI ends the step with MPI_Abort" { aborts impi; }
@test "Intel MPI's mpiexec works in an allocation and in a step" { keeps_its_launcher impi; }

@test "a protocol that the user chooses for MPICH is respected" {
	use_mpi mvapich4
	MPIR_CVAR_PMI_VERSION=2 run srun --mpi=wireup -N2 -n4 sh -c \
		"test \$MPIR_CVAR_PMI_VERSION = 2 && exec $MPI_PROGRAMS/world"
	assert_world 'n1 n1 n1 n2'
}

@test "a PMI library that the user chooses for Intel MPI is respected" {
	use_mpi impi
	I_MPI_PMI_LIBRARY=libpmi2.so.0 run srun --mpi=wireup -N2 --ntasks-per-node 2 sh -c \
		"test \$I_MPI_PMI_LIBRARY = libpmi2.so.0 && exec $MPI_PROGRAMS/world"
	assert_world 'n1 n1 n2 n2'
}

@test "the components of a heterogeneous job are one world" {
	use_mpi openmpi4
	run srun --quiet --mpi=wireup -w n3 -n1 "$MPI_PROGRAMS/world" : -w n1,n2 -n3 "$MPI_PROGRAMS/world"
	assert_world 'n3 n1 n1 n2' '0 1 1 1'
}

@test "programs of different libraries take turns in one task" {
	use_mpi mpich4
	mapfile -t -O ${#mpi_variables[@]} mpi_variables < <(mpi_environment openmpi4)
	run srun --mpi=wireup -N2 -n3 sh -ec "$MPI_PROGRAMS/world
		$(mpi_programs openmpi4)/world; $MPI_PROGRAMS/world"
	assert_success
	assert_matches '^rank=[0-2] size=3 .* sum=3$' 9
}
