# A step of over a thousand ranks: past FD_SETSIZE on one node, and spread out.
# sandbox: --nodes 8 --cpus 1024

load slow

exchanges() {
	local protocol
	need_memory 8000
	for protocol in "${PROTOCOLS[@]}"; do
		LIMIT=900 play --overcommit "$@" -- "$protocol" init rounds=1 finalize
		assert_quiet_success
	done
}

@test "1,031 ranks on 8 nodes exchange over each protocol" {
	exchanges -N8 -n1031
}

@test "one of 1,031 ranks dies, and is named" {
	need_memory 8000
	LIMIT=900 play -N8 -n1031 -- pmix init fence 1030:exit=7 fence finalize
	assert_status 7
	assert_message 'rank 1030 on n8 exited with code 7 before it finalized'
}
