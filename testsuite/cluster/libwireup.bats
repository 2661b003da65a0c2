# sandbox: --nodes 3

load harness/cluster
load libwireup

@test "the example builds with pkg-config, is short, and runs" {
	local example=$PREFIX/share/doc/wireup/examples/ring.c flags
	(($(wc -l <"$example") < 60))
	read -ra flags < <(PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig pkg-config --cflags --libs wireup)
	gcc "$example" -o ring "${flags[@]}" -Wl,-rpath,"$PREFIX/lib"
	run srun --mpi=wireup -N3 -n4 ./ring
	assert_success
	assert_lines 'rank 0 of 4 heard from rank 3' 'rank 1 of 4 heard from rank 0' \
		'rank 2 of 4 heard from rank 1' 'rank 3 of 4 heard from rank 2'
	run srun --mpi=wireup -n1 ./ring
	assert_success
	assert_output 'rank 0 of 1 heard from rank 0'
}

@test "the library has a soname and exports just its header's functions" {
	run readelf --dynamic "$PREFIX/lib/libwireup.so"
	assert_contains 'soname: [libwireup.so.1]'
	refute_contains libfabric
	assert_equal "$(nm --dynamic --defined-only "$PREFIX/lib/libwireup.so" | sed -n 's/.* T \(.*\)@@WIREUP_.*/\1/p' | sort)" \
		"$(grep -oE '\bwireup_[a-z_]+\(' "$PREFIX/include/wireup.h" | tr -d '(' | sort -u)"
}

@test "it runs under Slurm's own pmix plugin, on an address that is not loopback" {
	need_slurm_plugin pmix
	run srun --mpi=pmix -N3 -n3 "$PROGRAMS/fabric_setup" address
	assert_success
	assert_matches '^rank [0-2] listens on 10\.77\.0\.[1-3] ' 3
	assert_matches '^rank [0-2] passed$' 3
	run srun --mpi=pmix -N2 "$PROGRAMS/fabric_events" close
	assert_success
	assert_matches '^rank [01] passed$' 2
}

@test "without a launcher it fails and says how to run it" {
	run as_user wireup ping
	assert_status 1
	assert_output 'wireup ping: no PMIx launcher started this program; run it with srun --mpi=wireup'
	run srun --mpi=none -N2 wireup ping
	assert_status 1
	assert_matches 'no PMIx launcher' 2
}

@test "a process that the PMIx server refuses does not run as a job of one" {
	run srun --mpi=wireup -n1 env PMIX_RANK=7 wireup ping
	assert_status 1
	assert_contains 'refused this process'
	refute_contains 'passed'
}

@test "hints pick the provider and its capabilities, and RMA works on a peer" {
	HINTED_PROVIDER=tcp scenario setup hints 3 3
	HINTED_PROVIDER=sockets scenario setup hints 2 2
}

@test "endpoints are bound to the caller's own queues" {
	with_each_provider scenario setup queues 2 2
}

@test "exchanges work without loading libfabric" {
	scenario setup exchange 2 3
}

@test "calls out of order and bad ranks get errors that say so" {
	scenario setup misuse 2 2
}

@test "a rank without a provider tells the others why" {
	scenario setup no-provider 3 3
	assert_matches '^cannot connect to rank 1 on n2: it does not listen: no libfabric provider named no-such-provider' 2
}

@test "a rank knows the ranks of its node" {
	SLURM_DISTRIBUTION=cyclic scenario setup node 2 5
	assert_matches '^rank [024] is with 0 2 4$' 3
	assert_matches '^rank [13] is with 1 3$' 2
}

@test "two handles live side by side" {
	scenario setup two-handles 2 2
}

@test "it lives beside an MPI that uses the same libpmix" {
	local flags order
	use_mpi openmpi4
	read -ra flags < <(PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig pkg-config --cflags --libs wireup ompi-c)
	gcc -D_GNU_SOURCE "$TOP"/testsuite/cluster/programs/fabric_{mpi,rank}.c -o both "${flags[@]}" -Wl,-rpath,"$PREFIX/lib"
	for order in inside around; do
		[[ $order == inside || $(pkg-config --modversion ompi-c) == 4.* ]] ||
			skip "from 5.0 on Open MPI cannot start after PMIx_Init, under its own launcher either"
		run srun --mpi=wireup -N2 -n3 ./both $order
		assert_success
		assert_matches '^rank [0-2] passed$' 3
	done
}

@test "a connection is made on first use, and only then" {
	with_each_provider scenario connect first-use 3 3
}

@test "many peers are connected in one call" {
	with_each_provider scenario connect many 3 5
	with_providers tcp scenario connect many-unasked 3 3
}

@test "a rank is its own peer" {
	with_each_provider scenario connect self 1 2
}

@test "a connect that does not wait, or runs out of time, can be picked up" {
	with_each_provider scenario connect timeout 2 2
}

crossing() {
	LIMIT=90 scenario connect crossing "$1" "$2"
	# One side of each connection accepted it, in each of 100 rounds.
	assert_equal "$(awk '/accepted/ { sum += $4 } END { print sum }' <<<"$output")" $((100 * $2 * ($2 - 1) / 2))
}

@test "simultaneous connects give exactly one connection" {
	with_providers "tcp net" crossing 3 6
	with_providers sockets crossing 3 3
}

@test "one descriptor drives listening, connecting and barriers from epoll" {
	with_each_provider scenario events epoll 2 2
}

@test "a shutdown is an event, and what came before it can still be read" {
	with_each_provider scenario events shutdown 2 2
}

lost() {
	scenario events lost 2 2
	assert_matches '^cannot connect to rank 1 on n2: .*Connection refused$' 1
}

@test "a peer that has left is a shutdown, and then a refusal" {
	with_each_provider lost
}

@test "a rank hears once from each that abandons it, and no other does" {
	run srun --mpi=wireup -N2 -n3 "$PROGRAMS/fabric_events" abandon
	assert_success
	assert_matches '^rank [012] passed$' 3
}

@test "survivors hear of a death, and go on to meet and connect" {
	via_files run srun --mpi=wireup -N2 -n3 "$PROGRAMS/fabric_events" kill
	assert_matches '^rank [02] passed$' 2
	WIREUP_ON_FAILURE=notify run srun --mpi=wireup -N3 "$PROGRAMS/fabric_events" death
	assert_matches '^rank [02] passed$' 2
}

@test "closing loses no message that is still queued" {
	with_each_provider scenario events close 2 2
	with_providers tcp scenario events close-polled 2 2
}

@test "a waiting rank does not spin" {
	with_each_provider scenario events idle 2 2
}

@test "connectionless peers share an endpoint, and need nothing of each other" {
	with_each_connectionless_provider scenario connectionless share 2 3
}

@test "a message that comes before its sender was asked for finds its receive" {
	CONNECTIONLESS=1 with_providers "tcp;ofi_rxm" scenario connectionless early 2 2
}

@test "RMA works on a connectionless peer that only waits" {
	CONNECTIONLESS=1 HINTED_PROVIDER='tcp;ofi_rxm' scenario setup hints 2 2
}

@test "a waiting rank does not spin on a connectionless provider" {
	CONNECTIONLESS=1 with_providers "tcp;ofi_rxm" scenario connectionless idle 2 2
}

# best PROVIDER OUTCOME
best() {
	FI_PROVIDER=$1 scenario connectionless best 1 1
	assert_matches "^$2\$" 1
}

@test "the best provider is of either type, and wishes have no say in it" {
	best tcp,sockets 'tcp: FI_EP_MSG without atomics'
	best sockets 'sockets: FI_EP_MSG with atomics'
	best 'tcp;ofi_rxm' 'tcp;ofi_rxm: FI_EP_RDM with atomics'
}

@test "a connectionless rank names a peer that it cannot reach" {
	CONNECTIONLESS=1 FI_PROVIDER=shm scenario connectionless unreachable 2 2
	assert_matches '^cannot connect to rank [01] on n[12]: the provider shm .*reaches no other node$' 2
	FI_PROVIDER=sockets scenario connectionless mixed 2 2
	assert_matches '^cannot connect to rank 1 on n2: it uses the provider sockets \(connectionless\), and we sockets$' 1
}

# Starts two ranks that wait for strangers, and sets $target to where rank 0 listens.
await_strangers() {
	start job prlimit --nofile=1024: srun --mpi=wireup -N2 "$PROGRAMS/fabric_events" strangers
	eventually 20 grep -q '^rank 0 listens' job.out
	read -ra target < <(sed -n 's/^rank 0 listens on //p' job.out)
}

assert_ranks_passed() {
	finish job
	assert_success
	assert_matches '^rank [01] passed$' 2
}

strangers_ask() {
	await_strangers
	AS_USER=bob run as_user "$PROGRAMS/fabric_stranger" request "${target[@]}"
	assert_success
	assert_lines refused refused refused
	touch strangers-done
	assert_ranks_passed
	assert_matches '^rank 0 rejected a stranger$'
}

@test "a request without the step's token is rejected, whichever rank it claims" {
	with_each_provider strangers_ask
}

strangers_idle() {
	await_strangers
	AS_USER=bob start strangers "$PROGRAMS/fabric_stranger" idle "${target[@]}"
	assert_ranks_passed
	touch leave
	finish strangers
	assert_success
}

@test "1,100 idle connections do not keep a peer out" {
	with_providers "tcp net" strangers_idle
}
