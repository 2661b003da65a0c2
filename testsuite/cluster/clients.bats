# Clients on top of an MPI library, or beside one.
# sandbox: --nodes 2

load wireup

# mpi4py ARGUMENT...: on two ranks of each node. Debian builds it for Open MPI.
mpi4py() {
	use_mpi openmpi4
	/usr/bin/python3 -c 'import mpi4py' 2>/dev/null || skip "mpi4py is not installed"
	run srun --mpi=wireup -N2 --ntasks-per-node 2 /usr/bin/python3 -u -m mpi4py "$@"
}

@test "mpi4py gathers objects from two nodes" {
	mpi4py -c 'from mpi4py import MPI
names = MPI.COMM_WORLD.gather(MPI.Get_processor_name())
if names: print(*names)'
	assert_success
	assert_output 'n1 n1 n2 n2'
}

@test "an exception under mpi4py ends the step, and names its rank" {
	mpi4py -c 'from mpi4py import MPI
MPI.COMM_WORLD.barrier()
1 / (MPI.COMM_WORLD.rank - 3)
MPI.COMM_WORLD.barrier()'
	assert_status 1
	assert_contains ZeroDivisionError
	assert_message 'rank 3 on n2 aborted with code 1'
}

# shmem_ring COMPILER: Open MPI's OpenSHMEM has only UCX to talk over.
shmem_ring() {
	OMPI_CC=gcc OSHMEM_CC=gcc "$1" -D_GNU_SOURCE "$TOP/testsuite/cluster/programs/shmem_ring.c" -o ring
	# With its memory patcher, Open MPI 4.1 crashes as it finalizes, under Slurm's pmix too.
	export UCX_TLS=tcp,self OMPI_MCA_memory=^patcher
	run srun --mpi=wireup -N2 --ntasks-per-node 2 ./ring
	assert_success
	assert_lines 'pe=0 of=4 host=n1 received=3' 'pe=1 of=4 host=n1 received=0' \
		'pe=2 of=4 host=n2 received=1' 'pe=3 of=4 host=n2 received=2'
	run srun --mpi=wireup -N2 --ntasks-per-node 2 ./ring 3
	assert_status 42
	assert_message 'rank 3 on n2 aborted with code 42'
}

@test "the OpenSHMEM of Debian's Open MPI writes across nodes, and exits by name" {
	use_mpi openmpi4
	shmem_ring oshcc
}

@test "the OpenSHMEM of Open MPI 5 writes across nodes, and exits by name" {
	use_mpi openmpi5
	shmem_ring "$(mpi_prefix openmpi5)/bin/oshcc"
}
