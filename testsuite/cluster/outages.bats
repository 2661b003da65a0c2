# Daemons die, and the network fails.
# mostly waits
# sandbox: --nodes 3
# sandbox: --conf SrunPortRange=61000-61099 --conf KillWait=1 --mpi-conf WireupTimeout=15
# shellcheck disable=SC2154 # bats sets them

load wireup

PLUGIN=$PREFIX/lib/slurm/mpi_wireup.so

teardown() {
	ip -n switch link set n2 up
	for node in n{1..3}; do on_host "$node" nft flush ruleset; done
	[[ ! -e replaced ]] || on_host n2 umount "$PLUGIN"
	cluster_teardown
}

# block VERDICT NODE...: the direct ports of these nodes.
block() {
	local node
	for node in "${@:2}"; do
		on_host "$node" nft "add table inet test; add chain inet test in { type filter hook input priority 0; };
			add rule inet test in tcp dport 61000-61099 meta l4proto tcp $1"
	done
}

has_spoken() {
	grep -q wireup: step.out
}

@test "a dead server is named to the ranks that wait for it" {
	for protocol in "${PROTOCOLS[@]}"; do
		rm -f ready
		play_aside step -N3 -n3 -- "$protocol" init fence 1:touch=ready 1:sleep=20000 fence
		eventually 10 test -e ready
		touch now
		kill -KILL "$(server_pid n2)"
		finish step
		assert_within 2000 now
		assert_status 1
		assert_message 'wireup-server on n2 has died'
		eventually 2 assert_logged n2 'wireup-server on n2 has died'
	done
}

@test "and to its own ranks" {
	for protocol in "${PROTOCOLS[@]}"; do
		rm -f ready
		play_aside step -N1 -n2 -- "$protocol" init fence 1:touch=ready 1:sleep=20000 fence
		eventually 10 test -e ready
		touch now
		kill -KILL "$(server_pid n1)"
		finish step
		assert_within 2000 now
		assert_failure
		assert_message 'wireup-server on n1 has died'
	done
}

@test "a dead server ends no job that is done with it" {
	for protocol in "${PROTOCOLS[@]}"; do
		rm -f ready* go
		play_aside step -N2 -n2 -- "$protocol" init rounds=1 finalize 0:touch=ready0 1:touch=ready1 await=go \
			1:exit=3 sleep=500 say=on
		eventually 10 test -e ready0 -a -e ready1
		kill -KILL "$(server_pid n2)"
		sleep 1
		touch go
		finish step
		assert_status 3
		assert_message 'wireup-server on n2 has died: it was killed'
		assert_contains '0: on'
	done
}

@test "a firewall that refuses or drops the direct ports costs one warning" {
	for verdict in 'reject with tcp reset' drop; do
		block "$verdict" n1 n2 n3
		for protocol in pmix pmi1; do
			play -N3 -n3 -- "$protocol" init 0:touch=now rounds=3 finalize
			assert_within 5000 now
			assert_success
			assert_message 'cannot connect to n[1-3] .* open TCP ports 61000-61099 between nodes$'
		done
		play -N3 -n3 -- pmix init size=3000000 put=a get=a barrier finalize
		assert_success
		for node in n{1..3}; do on_host "$node" nft flush ruleset; done
	done
}

@test "a partition of 10 s is survived, in a fence and before the first link" {
	play_aside linked -N3 -n3 -- pmix init rounds=1 0:touch=ready await=go salt=b put=b fence get=b finalize
	play_aside unlinked -N3 -n3 -- pmi1 1:touch=started await=go init rounds=1 finalize
	eventually 10 test -e ready -a -e started
	ip -n switch link set n2 down
	touch go
	sleep 10
	ip -n switch link set n2 up
	finish linked
	assert_quiet_success
	finish unlinked
	assert_success
}

@test "while nobody waits, nothing is sent, so a partition of any length is survived" {
	play_aside step -N3 -n3 -- pmix init rounds=1 0:touch=ready await=go salt=b put=b fence get=b finalize
	eventually 10 test -e ready
	sleep 1
	# No timer of TCP's runs on our links, and none of ours wakes a process.
	run on_host n2 ss -Htno state established '( sport >= 61000 or dport >= 61000 )'
	assert_matches 'timer:' 0
	local before
	before=$(grep ctxt_switches "/proc/$(server_pid n2)/status")
	ip -n switch link set n2 down
	sleep 17
	assert_equal "$(grep ctxt_switches "/proc/$(server_pid n2)/status")" "$before"
	ip -n switch link set n2 up
	touch go
	finish step
	assert_quiet_success
}

@test "a silent node is named after WireupTimeout" {
	for protocol in "${PROTOCOLS[@]}"; do
		LIMIT=60 play_aside "$protocol" -N3 -n3 -- "$protocol" init fence 0:touch="ready-$protocol" await=go fence
	done
	eventually 10 test -e ready-pmix -a -e ready-pmi1 -a -e ready-pmi2
	ip -n switch link set n2 down
	touch go
	sleep 14
	assert_equal "$(cat pmi*.out)" ''
	eventually 4 test -s pmix.out -a -s pmi1.out -a -s pmi2.out
	ip -n switch link set n2 up
	for protocol in "${PROTOCOLS[@]}"; do
		finish "$protocol"
		assert_status 1
		assert_message 'n2 has not answered n1 for 15 s \(WireupTimeout\)'
	done
}

@test "a node of another wire version names both" {
	on_host n2 mount --bind "$WIREUP_BUILD/testsuite/cluster/.libs/other_version.so" "$PLUGIN"
	touch replaced
	run srun --mpi=wireup -N2 -n2 true
	assert_quiet_success
	for protocol in "${PROTOCOLS[@]}"; do
		play -N2 -n2 -- "$protocol" init fence
		assert_failure
		assert_matches 'wireup: .*srun: it speaks wire version [0-9], and this node version 99$' 1
	done
}

# Last, since Slurm itself leaves the dead one's task and cgroups behind.
@test "a dead slurmstepd is named, and its server ends" {
	# shellcheck disable=SC2034 # for the teardown
	IGNORE_LEFTOVERS='^file .*/n2/root/var/spool/|^cgroup .*/n2/'
	play_aside step -N3 -n3 -- pmix init fence 1:pid=ready 1:sleep=20000 fence
	eventually 10 test -s ready
	touch now
	kill -KILL "$(stepd_pid n2)"
	eventually 2 has_spoken
	eventually 2 has_no_server n2
	on_host n2 kill -KILL "$(<ready)"
	finish step
	assert_message '.* link to n2 .* slurmstepd has probably died$'
	assert_status 1
}
