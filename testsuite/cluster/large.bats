# Exchanges that are too large for the tree. n3 and n4 are neighbours in the
# ring, and not in the tree.
# sandbox: --nodes 5
# sandbox: --conf SrunPortRange=61000-61099 --mpi-conf WireupTimeout=6

load wireup

teardown() {
	on_host n3 nft flush ruleset
	cluster_teardown
}

address_of() {
	getent hosts "$1" | cut -d' ' -f1
}

n3_is_linked_to_n4() {
	[[ $(on_host n3 ss --no-header --tcp state established dst "$(address_of n4)") ]]
}

# keep_n3_from_n4 VERDICT
keep_n3_from_n4() {
	on_host n3 nft "add table inet test; add chain inet test in { type filter hook input priority 0; };
		add rule inet test in ip saddr $(address_of n4) meta l4proto tcp $1"
}

n4_has_unsent_bytes() {
	on_host n4 ss --no-header --tcp state established dst "$(address_of n3)" | grep -qE '^[0-9]+ +[1-9]'
}

# Returns once the sizes have been through the tree, and n4 waits for n3.
get_stuck_in_the_ring() {
	play_aside step -N5 -n5 -- pmix init size=300000 put=a fence get=a barrier 0:touch=ready await=go \
		put=b fence barrier finalize
	eventually 20 test -e ready
	eventually 5 eval '! n4_has_unsent_bytes'
	keep_n3_from_n4 drop
	touch go
	eventually 10 n4_has_unsent_bytes
}

@test "only a large exchange links nodes beyond the tree" {
	play_aside step -N5 -n7 -- pmix init size=1000 put=a fence get=a 0:touch=small await=go \
		size=300000 put=b fence 0:touch=large await=end get=b finalize
	eventually 20 test -e small
	run n3_is_linked_to_n4
	assert_failure
	touch go
	eventually 20 test -e large
	n3_is_linked_to_n4
	touch end
	finish step
	assert_quiet_success
}

@test "a large exchange is right for a subset, for one giver, and again and again" {
	play -N5 -n7 -- pmix init size=2500000 3:put=one fence get=one@3 size=200000 \
		2-6:put=a 2-6:fence=2-6 2-6:get=a@2-6 rounds=3 finalize
	assert_quiet_success
}

@test "many PMI values take the same way" {
	local puts=() gets=() key
	for key in k{1..90}; do puts+=("put=$key") gets+=("get=$key"); done
	play_aside step -N5 -n5 -- pmi1 init size=800 "${puts[@]}" fence "${gets[@]}" 2:touch=ready await=go finalize
	eventually 20 test -e ready
	n3_is_linked_to_n4
	touch go
	finish step
	assert_quiet_success
}

@test "neighbours in the ring that cannot link go through srun" {
	keep_n3_from_n4 'reject with tcp reset'
	play -N5 -n5 -- pmix init size=1500000 put=a fence get=a finalize
	assert_success
	assert_message 'cannot connect to n[34] .* so data goes through srun'
}

@test "a server that dies amid a large exchange is named" {
	get_stuck_in_the_ring
	kill -KILL "$(server_pid n4)"
	finish step
	assert_status 1
	assert_message 'wireup-server on n4 has died'
}

@test "a neighbour in the ring that falls silent is named" {
	get_stuck_in_the_ring
	finish step
	assert_status 1
	assert_message 'n[34] has not answered n[34] for 6 s \(WireupTimeout\)'
}
