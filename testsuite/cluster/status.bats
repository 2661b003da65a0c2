# wireup status, and WIREUP_TRACE.
# mostly waits
# sandbox: --nodes 12
# sandbox: --conf SrunPortRange=
# shellcheck disable=SC2154 # bats sets them

load wireup

teardown() {
	ip -n switch link set n1 up
	cluster_teardown
}

status_of() {
	touch now
	run as_user wireup status "$@"
	assert_within 1000 now
	output=$(sed -E 's/[0-9]+\.[0-9] s/N s/' <<<"$output")
}

@test "it shows who has not connected or has gone, and whom a fence waits for" {
	for protocol in pmix pmi1; do
		rm -f go ready*
		play_aside step -N4 --ntasks-per-node 2 -- "$protocol" 6,7:exit=0 3,5:await=go init \
			0:finalize 0:touch=ready 0:await=go 0:exit=0 fence=1-5 finalize
		eventually 10 test -e ready
		sleep 1
		local job name=PMIx
		[[ $protocol == pmix ]] || name=PMI
		job=$(job_id)
		for which in '' "$job" "$job.0"; do
			status_of ${which:+"$which"}
			assert_success
			assert_output "step $job.0: ranks 0-7 on n[1-4]
  not connected: ranks 3,5 on n[2-3]
  connected: ranks 1-2,4 on n[1-3]
  finalized: rank 0 on n1
  gone: ranks 6-7 on n4
  a $name fence of ranks 1-5 has waited N s for ranks 3,5 on n[2-3]"
		done
		run as_user wireup status --json "$job"
		output=$(jq -r '.steps[0] | .not_connected.nodes, .gone.ranks, .fences[0].awaited.ranks,
			(.fences[0].waited_ms | . > 500 and . < 20000)' <<<"$output")
		assert_output $'n[2-3]\n6-7\n3,5\ntrue'
		touch go
		finish step
		assert_quiet_success
	done
}

@test "--ranks gives each rank's host, PID and process state, for root too" {
	play_aside step -N2 --ntasks-per-node 2 -- pmix 3:exit=4 0:pid=pid0 2:pid=pid2 2:kill=19 1:sleep=3000 0:await=go
	eventually 10 test -s pid0 -a -s pid2
	sleep 0.5
	run timeout 5 wireup status --ranks
	assert_success
	assert_matches '^ +1  n1 +[0-9]+  not connected +sleeping$' 1
	assert_matches "^ +2  n2 +$(<pid2)  not connected +stopped$" 1
	assert_matches '^ +3  n2 +[0-9]+  gone +exited with code 4$' 1
	run as_user wireup status --ranks --json
	assert_equal "$(jq -r '.steps[0].each_rank[0] | "\(.host) \(.pid)"' <<<"$output")" "n1 $(<pid0)"
	touch go
	on_host n2 kill -CONT "$(<pid2)"
	finish step
	assert_status 4
}

@test "it answers when the first node is unplugged and another's server is stopped" {
	play_aside step -N12 -n12 -- pmix init fence 0:touch=ready 0,4,9:await=go fence finalize
	eventually 20 test -e ready
	sleep 0.5
	local server
	server=$(server_pid n5)
	kill -STOP "$server"
	ip -n switch link set n1 down
	status_of
	kill -CONT "$server"
	ip -n switch link set n1 up
	assert_success
	assert_contains 'no answer: ranks 0,4 on n[1,5]'
	assert_contains 'has waited N s for ranks 0,4,9 on n[1,5,10]'
	touch go
	finish step
	assert_quiet_success
}

@test "it finds a step whose first nodes have finished, and a heterogeneous one" {
	play_aside step -N12 -n12 -- pmix 0-9,11:exit=0 touch=ready await=go
	eventually 20 test -e ready
	sleep 1
	status_of
	assert_contains 'gone: ranks 0-9,11 on n[1-10,12]'
	touch go
	finish step
	assert_nothing_left
	rm go ready
	start step salloc --quiet -N2 srun --mpi=wireup -n1 "$ACTOR" pmi1 init touch=ready fence finalize : \
		-n1 "$ACTOR" pmi1 await=go init fence finalize
	eventually 20 test -e ready
	status_of
	assert_matches '^step .*: ranks 0-1 on n\[1-2\]$' 1
	assert_contains 'for rank 1 on n2'
	touch go
	finish step
	assert_quiet_success
}

@test "it says why it has nothing to show" {
	run as_user wireup status
	assert_success
	assert_output 'wireup: no step is running'
	run as_user wireup status 1.x
	assert_status 2
	start step srun --mpi=none -N2 -n2 sh -c 'touch ready; until [ -e go ]; do sleep 0.1; done'
	eventually 10 test -e ready
	status_of "$(job_id)"
	assert_status 1
	assert_contains 'it does not run under --mpi=wireup'
	status_of "$(job_id).7"
	assert_status 1
	assert_output 'wireup: no such step is running'
	touch go
	finish step
}

@test "WIREUP_TRACE says where the time went, and writes a timeline" {
	for protocol in pmix pmi2; do
		WIREUP_TRACE='a trace.json' play -N3 -n3 -- "$protocol" 1:sleep=600 init rounds=2 finalize
		assert_success
		assert_matches '^wireup: where start-up went' 1
		assert_matches '^  launch .* skew [0-9.]+$' 1
		assert_matches '^  links +[5-7], ' 1
		assert_matches '^  init .*\(rank 1 on n2\)$' 1
		assert_matches '^  fence 1 .* last at ([6-9][0-9]{2}|[0-9]{4})\.[0-9] \(n2\)' 1
		assert_matches '^  fence ' 2
		assert_matches '^  slowest node: n2$' 1
		run jq -r '.traceEvents | ([.[] | select(.ph == "M") | .args.name] | join(",")),
			([.[] | select(.name == "fence 1") | .ph] | sort | join("")), all(.ph == "M" or .ts >= 0)' 'a trace.json'
		assert_output $'n1,n2,n3\nbbbeee\ntrue'
	done
}

@test "a trace that cannot be written costs the job nothing" {
	WIREUP_TRACE=/no/such/folder play -N2 -n2 -- pmix init rounds=1 finalize
	assert_success
	assert_contains 'wireup: cannot write WIREUP_TRACE=/no/such/folder: No such file or directory'
}
