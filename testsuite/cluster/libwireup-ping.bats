# sandbox: --nodes 4
# sandbox: --conf SrunPortRange=7200-7399

load harness/cluster
load libwireup

@test "by default a rank's port is in SrunPortRange" {
	scenario setup address 2 4
	assert_matches '^rank [0-3] listens on 10\.77\.0\.[12] 7[23][0-9][0-9]$' 4
}

@test "wireup has help and a version, and loads no libfabric for them" {
	run as_user wireup --version
	assert_success
	assert_matches '^wireup [0-9]+\.[0-9]+\.[0-9]+$' 1
	run as_user wireup --help
	assert_success
	assert_matches '^  ping '
	run as_user env LD_DEBUG=files wireup ping --help
	assert_success
	assert_contains 'Examples:'
	assert_contains 'file=libwireup.so'
	refute_contains 'libfabric.so'
}

# refuses MESSAGE ARGUMENT...
refuses() {
	run as_user wireup "${@:2}"
	assert_status 2
	assert_contains "$1"
}

@test "wireup names a bad argument" {
	refuses 'Usage:'
	refuses 'unknown command "pong"' pong
	refuses "'--nope'" ping --nope
	refuses 'unexpected argument "n2"' ping n2
	refuses '--count takes a number' ping --count 0
	refuses '--size takes a number' ping --size 1k
	refuses '--timeout takes a number' ping --timeout ''
}

ping_ring() {
	run srun --mpi=wireup -N4 wireup ping --count 10
	assert_success
	assert_matches "^provider  $FI_PROVIDER on eth0$" 1
	assert_matches '^connect   min [0-9.]+ ms, mean [0-9.]+ ms, max [0-9.]+ ms \(pair [0-3]-[0-3]\)$' 1
	assert_matches '^latency   min [0-9.]+ us, mean [0-9.]+ us, max [0-9.]+ us \(pair [0-3]-[0-3]\)$' 1
	assert_matches '^pairs     4 passed, 0 failed$' 1
}

@test "ping checks a ring" {
	with_each_provider ping_ring
}

@test "ping checks all pairs, with large messages and a chosen provider" {
	run srun --mpi=wireup -N3 -n5 wireup ping --all --provider tcp --size 1048576 --count 3
	assert_success
	assert_contains 'provider  tcp'
	assert_contains 'all pairs of 5 ranks, 3 round trips of 1048576 bytes'
	assert_contains '10 passed, 0 failed'
}

@test "a ring of one or of two is one pair" {
	local ranks
	for ranks in 1 2; do
		run srun --mpi=wireup -n $ranks wireup ping
		assert_success
		assert_contains '1 passed, 0 failed'
	done
}

@test "ping names a provider that does not exist" {
	run srun --mpi=wireup -N2 wireup ping --provider nope
	assert_status 1
	assert_matches '^wireup ping: rank [01] on n[12]: no libfabric provider named nope' 2
}

# two_programs FIRST SECOND: the commands of ranks 0 and 1.
two_programs() {
	printf '0 %s\n1 %s\n' "$1" "$2" >programs.conf
	run srun --mpi=wireup -N2 --multi-prog programs.conf
}

@test "ping names ranks on different providers" {
	two_programs 'wireup ping -p tcp' 'wireup ping -p sockets'
	assert_status 1
	assert_contains 'pair 0-1 failed: cannot connect to rank 1 on n2: it uses the provider sockets, and we tcp'
}

@test "ping finds a damaged payload" {
	two_programs 'wireup ping --size 4 --count 1' "$PROGRAMS/fabric_events bad-ping"
	assert_status 1
	assert_contains 'wireup ping: rank 0 on n1: pair 0-1 failed: message 1 from rank 1 is damaged'
	assert_contains '0 passed, 1 failed'
}

@test "ping gives up on a rank that stops answering" {
	two_programs 'wireup ping --count 3 --timeout 2' 'wireup ping --count 2'
	assert_status 1
	assert_contains 'pair 0-1 failed: only 2 of 3 messages from rank 1 came within 2 s'
}

@test "ping gives up on a rank that never joins" {
	two_programs 'wireup ping --timeout 1' 'sleep 3'
	assert_failure
	assert_contains 'rank 0 on n1: waited 1000 ms for every rank to call wireup_listen'
}

# The nodes' second addresses serve only the fabric, and n2's packets to n3 vanish.
@test "ping names the one pair that cannot connect" {
	local node
	for node in 1 2 3; do
		on_host n$node ip address add fd78::$node/64 dev eth0 nodad
	done
	on_host n2 ip neighbour add fd78::3 lladdr 02:00:00:00:00:99 dev eth0
	# shellcheck disable=SC2016 # expanded in the task
	run srun --mpi=wireup -N3 sh -c 'WIREUP_NODE_ADDR=fd78::$((SLURM_NODEID + 1)) exec wireup ping --all --timeout 2'
	assert_status 1
	assert_contains 'rank 1 on n2: pair 1-2 failed: no connection to rank 2 within 2 s'
	assert_contains 'rank 2 on n3: pair 1-2 failed: rank 1 did not connect'
	assert_contains '2 passed, 1 failed'
}
