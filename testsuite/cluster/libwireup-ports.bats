# sandbox: --nodes 2
# sandbox: --mpi-conf WireupRankPorts=7100-7102

load harness/cluster
load libwireup

fill_range() {
	scenario setup address 2 6
	assert_matches '^rank [0-2] listens on 10\.77\.0\.1 710[0-2]$' 3
	assert_matches '^rank [3-5] listens on 10\.77\.0\.2 710[0-2]$' 3
}

@test "ranks listen on their node's address, in WireupRankPorts" {
	with_each_provider fill_range
}

@test "a connectionless endpoint over TCP has its port in the range too" {
	CONNECTIONLESS=1 with_providers "tcp;ofi_rxm" fill_range
}

overfill_range() {
	run srun --mpi=wireup -N1 -n4 wireup ping --all --timeout 100
	assert_status 1
	assert_matches '^wireup ping: rank [0-3] on n1: every port of 7100-7102 .* is in use; widen WireupRankPorts' 1
	assert_matches 'pair [0-3]-[0-3] failed: (.* it does not listen: every port of 7100-7102|rank [0-3] did not connect)' 3
	assert_contains '3 passed, 3 failed'
}

@test "an exhausted range is named, and no peer waits for the rank" {
	with_each_provider overfill_range
}

# with_setting NAME=VALUE MESSAGE
with_setting() {
	run srun --mpi=wireup -n1 env "$1" wireup ping
	assert_status 1
	assert_contains "wireup ping: rank 0 on n1: $1 $2"
}

@test "a bad range or address is named" {
	with_setting WIREUP_RANK_PORTS=9-3 'is not a range'
	with_setting WIREUP_NODE_ADDR=n1 'is not a numeric IPv4 or IPv6 address'
	with_setting WIREUP_NODE_ADDR=10.77.0.2 'is not an address of this node'
}

@test "WIREUP_NODE_ADDR picks among a node's addresses, also IPv6 ones" {
	on_host n1 ip address add fd77::1/64 dev eth0 nodad
	on_host n2 ip address add fd77::2/64 dev eth0 nodad
	# shellcheck disable=SC2016 # expanded in the task
	run srun --mpi=wireup -N2 sh -c 'WIREUP_NODE_ADDR=fd77::$((SLURM_NODEID + 1)) exec "$0" address' "$PROGRAMS/fabric_setup"
	assert_success
	assert_matches '^rank [01] listens on fd77::[12] 710[0-2]$' 2
}
