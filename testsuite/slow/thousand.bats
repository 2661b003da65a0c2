# A step of over a thousand ranks.
# sandbox: --nodes 8 --cpus 129

load slow

@test "1,031 ranks on 8 nodes exchange over each protocol" {
	local protocol
	need_memory 8000
	for protocol in "${PROTOCOLS[@]}"; do
		LIMIT=900 play -N8 -n1031 -- "$protocol" init rounds=1 finalize
		assert_success
	done
}

@test "one of 1,031 ranks dies, and is named" {
	need_memory 8000
	LIMIT=900 play -N8 -n1031 -- pmix init fence 1030:exit=7 fence finalize
	assert_status 7
	# A slow machine also gets the notice that the first fence takes long.
	assert_matches '^wireup: rank 1030 on n8 exited with code 7 before it finalized$' 1
}
