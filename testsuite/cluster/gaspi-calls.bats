# sandbox: --nodes 2

load harness/cluster
load gaspi

calls=(sizes lists overwrites threads busy-target deleted registration atomics passive passive-limit
	reductions failed-collectives resumed groups bad-arguments queues deleted-in-wait reconnections)

# Ranks 0 and 1 share a node, so each ring has both kinds of link.
passes_on() {
	FI_PROVIDER=$1 NET_INFO=1 passes 2 3 "${calls[@]}" "${@:2}"
	assert_matches "uses shared memory and libfabric's $1\$" 3
	refute_contains 'lost rank'
}

# A tick of 16 ms would wake it 37 times.
assert_idle() {
	assert_matches '^rank [0-9]+ used 1?[0-9] ms and woke 1?[0-9] times$' "$1"
}

@test "all calls work within a node, which loads no libfabric and idles" {
	passes 1 5 "${calls[@]}" idle without-libfabric
	assert_idle 5
	assert_contains 'cannot allocate segment 0 of 1152921504606846976 bytes'
}

@test "a rank alone can reach itself" {
	passes 1 1 sizes lists threads atomics reductions bad-arguments queues
}

@test "all calls work on tcp, and ranks idle" {
	passes_on tcp idle hang-up
	assert_idle 3
}

@test "all calls work on a connectionless provider" {
	passes_on 'tcp;ofi_rxm'
}

@test "all calls work on sockets" {
	[[ ${WIREUP_SANITIZE-} != thread ]] || skip "TSan cannot see that other ranks order its thread's writes to a segment"
	# Otherwise its own threads spin.
	FI_SOCKETS_PE_WAITTIME=0 passes_on sockets
}

@test "ranks that all exit without gaspi_proc_term end cleanly" {
	gaspi 2 3 plain-exit
	assert_success
	assert_output ''
}

@test "a start that fails says why" {
	run as_user "$PROGRAMS/gaspi/rank"
	assert_failure
	assert_contains 'run it with srun --mpi=wireup'
	FI_PROVIDER=absent gaspi 2 2
	assert_failure
	assert_matches '^GASPI: rank [01] on n[12]: no libfabric provider named absent'
}

@test "a step too large for gaspi_rank_t is refused" {
	gcc -shared -fPIC -x c - -o large.so <<<'int wireup_size(void *w) { return 65536; }'
	run srun --mpi=wireup -n1 env LD_PRELOAD="$PWD/large.so" "$PROGRAMS/gaspi/rank"
	assert_failure
	assert_contains 'the step has 65536 ranks, but gaspi_rank_t counts to 65535'
}
