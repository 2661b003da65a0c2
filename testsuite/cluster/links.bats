# Links between nodes, over a tree of more than one level.
# mostly waits
# sandbox: --nodes 20
# sandbox: --conf SrunPortRange=61000-61099

load wireup

teardown() {
	for node in n{2..17}; do ip -n switch link set "$node" up; done
	cluster_teardown
}

# sockets NODE SS_OPTION...: those of its slurmstepd.
sockets() {
	on_host "$1" ss --no-header --numeric --tcp --processes "${@:2}" | grep slurmstepd || true
}

links_between() {
	sockets "$1" state established dst "$(getent hosts "$2" | cut -d' ' -f1)" | wc -l
}

@test "each protocol exchanges over two levels, with slow inner and outer nodes" {
	for protocol in "${PROTOCOLS[@]}"; do
		play -N20 -n23 -- "$protocol" init 4,22:sleep=400 rounds=5 finalize
		assert_quiet_success
	done
}

@test "a large exchange passes through an inner node" {
	play -N20 -n20 -- pmix init size=200000 put=a fence get=a finalize
	assert_quiet_success
}

@test "a subset that leaves out the tree's root and inner node fences after they exit" {
	play -N20 -n20 -- pmix 0,1:exit=0 init sleep=300 put=a fence=2-19 get=a@2-19 finalize
	assert_quiet_success
}

@test "nodes listen in SrunPortRange, and link directly and only on demand" {
	play_aside step -N20 -n20 -- pmix init put=a barrier 0:touch=fenced await=fetch \
		5:get=a@6 5:touch=fetched await=go finalize
	eventually 20 test -e fenced
	run sockets n6 --listening 'not src 127.0.0.1'
	assert_matches ':610[0-9][0-9] ' 1
	assert_equal "$(links_between n6 n1) $(links_between n6 n7)" '1 0'
	assert_equal "$(($(links_between n19 n2) + $(links_between n19 n3))) $(links_between n19 n1)" '1 0'
	touch fetch
	eventually 10 test -e fetched
	assert_equal "$(links_between n6 n7)" 1
	touch go
	finish step
	assert_quiet_success
}

@test "nodes that all dial each other at once end with one link a pair" {
	play_aside step -N6 -n6 -- pmix init size=100000 put=a barrier get=a barrier 0:touch=done await=go finalize
	eventually 20 test -e ./done
	for node in n{1..6}; do
		# The five others, and srun's output and hub.
		assert_equal "$(sockets "$node" state established | wc -l)" 7
	done
	touch go
	finish step
	assert_quiet_success
}

@test "a caller without the secret gets a challenge, and nothing else" {
	play_aside step -N2 -n2 -- pmix init fence 0:touch=running await=go rounds=1 finalize
	eventually 10 test -e running
	local port
	port=$(sockets n2 --listening 'not src 127.0.0.1' | grep -oE ':610[0-9]{2}' | cut -c2-)
	# A response of the right form, from node 0, with zeros for a proof.
	run on_host --user bob n3 bash -c "exec 5<>/dev/tcp/n2/$port
		{ printf '\\0\\1\\0\\2\\0\\0\\0\\0\\0\\0\\0\\100'; head -c 64 /dev/zero; } >&5; wc -c <&5"
	assert_success
	assert_output 44
	touch go
	finish step
	assert_quiet_success
}

@test "data that waits for many silent nodes does not hold up an abort" {
	LIMIT=60 play_aside step -N17 -n17 -- pmix init barrier size=300000 put=a 0:touch=ready 0:await=go \
		1-16:fence 0:start 0:sleep=1000 0:touch=now 0:abort=5
	eventually 20 test -e ready
	sleep 2
	for node in n{2..17}; do ip -n switch link set "$node" down; done
	touch go
	eventually 5 grep -q 'wireup: rank 0 on n1 aborted' step.out
	assert_within 1000 now
	for node in n{2..17}; do ip -n switch link set "$node" up; done
	finish step
	assert_status 5
}
