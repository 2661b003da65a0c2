# MPI Sessions, surviving a death and help messages, with the six MPI libraries.
# slow/own-launchers.bats has what a library cannot do.
# sandbox: --nodes 2
# sandbox: --conf SrunPortRange=
# shellcheck disable=SC2034 # the harness reads IGNORE_LEFTOVERS

load wireup

on_four() {
	run srun --mpi=wireup -N2 --ntasks-per-node 2 "$MPI_PROGRAMS/$1" "${@:2}"
}

# makes MODE...: see mpi/sessions.c.
makes() {
	local mode
	for mode; do
		on_four sessions "$mode"
		assert_success
		case $mode in
		world) assert_lines rank={0..3}' size=4 sum=6' ;;
		again) assert_lines rank={0..3}' size=4 sum=6'{,} ;;
		halves) assert_lines rank={0,2}' size=2 sum=2' rank={1,3}' size=2 sum=4' ;;
		subset) assert_lines rank={0,2,3}' size=3 sum=5' ;;
		esac
	done
}

outlives() {
	use_mpi "$1"
	IGNORE_LEFTOVERS=/dev/shm/
	WIREUP_ON_FAILURE=notify via_files on_four outlive
	assert_success
	assert_matches '^rank=(0 sum=0|1 sum=1|2 sum=3)$' 3
	assert_message 'rank 3 on n2 was killed by signal 9 .*; the step goes on$'
}

# "again" is "world" twice.
@test "Open MPI 5: sessions of all ranks, of halves, of a subset, and again" {
	use_mpi openmpi5
	makes halves subset again
}

@test "MPICH 4: a session of all ranks" {
	use_mpi mpich4
	makes world
}

@test "MPICH 5: sessions of all ranks, of halves, and again" {
	use_mpi mpich5
	makes halves again
}

@test "MVAPICH 4: sessions of all ranks, and again" {
	use_mpi mvapich4
	makes again
}

@test "Intel MPI: sessions of all ranks, of halves, and of a subset" {
	use_mpi impi
	makes world halves subset
}

@test "Open MPI 4 outlives a rank" { outlives openmpi4; }
@test "Open MPI 5 outlives a rank" { outlives openmpi5; }
@test "MPICH 5 outlives a rank" { outlives mpich5; }
@test "MVAPICH 4 outlives a rank" { outlives mvapich4; }

@test "Open MPI 5 in ULFM mode shrinks twice and finishes, without a node's last rank" {
	use_mpi openmpi5
	IGNORE_LEFTOVERS=/dev/shm/
	OMPI_MCA_mpi_ft_enable=true via_files run srun --mpi=wireup -N2 -n4 "$MPI_PROGRAMS/shrink" 3 1
	assert_success
	assert_matches '^rank=[02] size=2 sum=2$' 2
}

@test "Open MPI 5's help message appears once" {
	use_mpi openmpi5
	OMPI_MCA_btl_tcp_if_include=10.77.0.0/16,10.1/8 on_four world
	assert_success
	assert_matches 'An invalid value was given' 1
	assert_message 'left out [0-9]+ more of the help message help-mpi-btl-tcp.txt'
}
