# A cluster with no IPv4 address but loopback's.
# sandbox: --nodes 3 --ip 6
# sandbox: --mpi-conf WireupRelay=no

load site

@test "each protocol and wireup ping work" {
	assert_wires_up 3
	show_rank_listeners -N3
	assert_matches '^rank [0-2] listens on fd77::[1-3] ' 3
}

@test "MPICH runs" {
	assert_mpi_world mpich5 'n1 n1 n2 n3' -N3 -n4
}

@test "Open MPI runs" {
	assert_mpi_world openmpi5 'n1 n2 n3' -N3
}

@test "wireup status reaches the step" {
	play_aside step -N2 -- pmix init 0:touch=running await=go finalize
	eventually 20 test -e running
	run as_user wireup status
	assert_contains 'ranks 0-1 on n[1-2]'
	touch go
	finish step
	assert_quiet_success
}
