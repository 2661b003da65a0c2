# Nodes whose names resolve to nothing, two on each host.
# sandbox: --nodes 2
# sandbox: --conf 'NodeName=a[1-2] NodeHostname=n[1-2] Port=7001 CPUs=4'
# sandbox: --conf 'NodeName=b[1-2] NodeHostname=n[1-2] NodeAddr=10.88.0.[1-2] Port=7002 CPUs=4'
# sandbox: --conf SlurmdSpoolDir=/var/spool/slurmd/%n --conf SlurmdPidFile=/var/spool/slurmd/%n.pid
# sandbox: --conf MpiParams=ports=12000-12099 --mpi-conf WireupRelay=no
# sandbox: --conf SrunPortRange=
# shellcheck disable=SC2016 # the tasks' shells expand these

load site

setup_file() {
	add_ib0 login n1 n2
}

@test "each protocol and wireup ping work, though two nodes share their reserved ports" {
	assert_wires_up 4
}

@test "ranks listen on their node's NodeAddr" {
	show_rank_listeners -w a1,b2
	assert_matches '^rank (0 listens on 10\.77\.0\.1|1 listens on 10\.88\.0\.2) ' 2
}

@test "ranks look up WIREUP_NODE_HOST" {
	echo '10.88.0.2 n2-ib' >>"$WIREUP_SANDBOX/etc/hosts"
	run srun --mpi=wireup -w a2 sh -c 'env -u WIREUP_NODE_ADDR WIREUP_NODE_HOST=n2-ib "$0" address' "$PROGRAMS/fabric_setup"
	assert_matches '^rank 0 listens on 10\.88\.0\.2 ' 1
}

@test "slurmstepd does not look up a NodeAddr that is a name" {
	need_slurm 23.11
	run srun --mpi=wireup -w a1,b2 sh -c 'env | grep ^WIREUP_NODE_'
	assert_lines WIREUP_NODE_HOST=n1 WIREUP_NODE_ADDR=10.88.0.2
}

# Libraries name their shared memory after the host, or the node.
two_nodes_of_a_host_and_one_more() {
	use_mpi "$1"
	run srun --mpi=wireup -w a1,b1,b2 --ntasks-per-node=2 "$MPI_PROGRAMS/world"
	assert_success
	assert_lines 'rank='{0,1}' size=6 appnum=0 host=n1 local=0,1 sum=15' \
		'rank='{2,3}' size=6 appnum=0 host=n1 local=2,3 sum=15' \
		'rank='{4,5}' size=6 appnum=0 host=n2 local=4,5 sum=15'
}

@test "Debian's Open MPI sees which ranks share a node" {
	use_openmpi_apart
	two_nodes_of_a_host_and_one_more openmpi4
}

@test "Open MPI 5 sees which ranks share a node" {
	two_nodes_of_a_host_and_one_more openmpi5
}

@test "MPICH 5 sees which ranks share a node" {
	two_nodes_of_a_host_and_one_more mpich5
}

@test "MVAPICH sees which ranks share a node" {
	two_nodes_of_a_host_and_one_more mvapich4
}

@test "Intel MPI sees which ranks share a node" {
	two_nodes_of_a_host_and_one_more impi
}

@test "a failure names the node, and wireup status finds a step" {
	play_aside step -w a1,b1 -- pmix init 0:touch=running await=go 1:abort=3 fence
	eventually 20 test -e running
	run as_user wireup status
	assert_contains 'ranks 0-1 on a1,b1'
	touch go
	finish step
	assert_status 3
	assert_message 'rank 1 on b1 aborted'
}

@test "the components of a heterogeneous job link directly" {
	run srun --quiet --mpi=wireup -w a1 "$ACTOR" pmix init rounds=1 finalize : -w b2 "$ACTOR" pmix init rounds=1 finalize
	assert_quiet_success
}
