# Dual-stack nodes with three networks: docker0, the same on each and listed
# before ib0; eth0, which Slurm uses; and ib0.
# sandbox: --nodes 3 --ip both
# sandbox: --conf SrunPortRange=61000-61099

load site

setup_file() {
	local i
	for i in 1 2 3; do
		ip -n n$i link add docker0 up type bridge
		ip -n n$i address add 172.17.0.1/16 dev docker0
		ip -n n$i link add guest0 up master docker0 type veth peer name guest1
		ip -n n$i link set guest1 up
	done
	add_ib0 n1 n2 n3
}

teardown() {
	ip -n n3 link set ib0 up
	cluster_teardown
}

@test "by default, links and ranks use NodeAddr" {
	assert_wires_up 3
	show_rank_listeners -N3
	assert_matches '^rank [0-2] listens on (10\.77\.0\.|fd77::)[1-3] ' 3
}

@test "Open MPI runs, with its shared memory where it wants it" {
	run srun --mpi=wireup env
	refute_contains vader_backing
	use_mpi openmpi4
	# Its own TCP would try docker0, and hang under any launcher.
	run srun --mpi=wireup -N3 env OMPI_MCA_btl_tcp_if_include=eth0 "$MPI_PROGRAMS/world"
	assert_world 'n1 n2 n3'
}

@test "MPICH runs" {
	assert_mpi_world mpich5 'n1 n1 n2 n3' -N3 -n4
}

@test "WireupNetwork takes an interface, and a node that is not on it is named" {
	configure WireupNetwork=ib0 WireupRelay=no
	assert_wires_up 3
	assert_contains 'tcp on ib0'
	show_listeners
	assert_matches '^10\.88\.0\.[12]:' 2

	ip -n n3 link set ib0 down
	play -N3 -- pmix init rounds=1 finalize
	assert_status 1
	assert_message 'n3 has no address on WireupNetwork=ib0'
	play -w n3 -n2 -- pmix init rounds=1 finalize
	assert_quiet_success
}

@test "WireupNetwork takes an IPv6 subnet" {
	configure WireupNetwork=fd88::/64 WireupRelay=no
	show_listeners
	assert_matches '^\[fd88::[12]\]:' 2
	show_rank_listeners -N2
	assert_matches '^rank [01] listens on fd88::[12] ' 2
}

@test "root dials no announced address outside its own WireupNetwork" {
	configure WireupNetwork=ib0,eth0 WireupRelay=no
	ip -n n3 link set ib0 down
	play -w n1,n3 -- pmix 0:sleep=500 init rounds=1 finalize
	assert_status 1
	assert_message 'n3 cannot connect to n1 \(its address is outside this node.s WireupNetwork\)'
}

@test "a network on which all nodes have one address costs a warning" {
	configure WireupNetwork=docker0
	play -N2 -- pmix init rounds=1 finalize
	assert_success
	assert_message 'cannot connect to n[12] .* so data goes through srun'
}
