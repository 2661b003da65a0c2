# What takes half a minute or more.
# mostly waits
# sandbox: --nodes 3 --cpus 16
# sandbox: --mpi-conf WireupTimeout=5 --conf Prolog=/run/prolog
# shellcheck disable=SC2016,SC2154 # the Prolog expands these; bats sets them

load wireup

setup_file() {
	printf '%s\n' '#!/bin/sh' '[ ! -e "/run/slow-$SLURMD_NODENAME" ] || /bin/sleep 8' >/run/prolog
	chmod +x /run/prolog
}

# These run side by side, to share the wait.
@test "late and stopped ranks are listed after 30 s, and waited for" {
	export LIMIT=150
	for protocol in "${PROTOCOLS[@]}"; do
		play_aside "$protocol" -N3 --ntasks-per-node 2 -- "$protocol" 3:await=go init \
			4:pid="$protocol.pid" 4:kill=19 rounds=1 finalize
	done
	play_aside one_node -N1 -n2 -- pmix init 1:await=go rounds=1 finalize
	sleep 28
	assert_equal "$(cat ./*.out)" ''
	eventually 8 test -s pmix.out -a -s pmi1.out -a -s pmi2.out -a -s one_node.out
	touch go
	on_host n3 sh -c "kill -CONT $(cat ./*.pid | xargs)"
	for step in "${PROTOCOLS[@]}"; do
		finish "$step"
		assert_success
		assert_matches . 1
		assert_message 'after 30 s the first fence still waits for ranks 3-4 on n\[2-3\];'
	done
	finish one_node
	assert_success
	assert_message 'after 30 s the first fence still waits for rank 1 on n[1-3];'
}

@test "a node that Slurm is slow to start is late, and not silent" {
	touch /run/slow-n2 now
	play -N3 -n3 -- pmix init rounds=1 finalize
	rm /run/slow-n2
	assert_success
	refute_contains wireup:
	(($(now_ms) - $(date -r now +%s%3N) > 8000))
	# slurmstepd cannot start the task until it has opened its output.
	mkfifo -m 666 out1
	play_aside step -N3 -n3 --output out%t -- pmix init rounds=1 finalize
	sleep 8
	timeout 10 cat out1
	finish step
	assert_quiet_success
}

@test "the time limit ends a step as it would under none" {
	LIMIT=100 play_aside step -N2 -n2 --time 10 -- pmix init fence 0:touch=ready sleep=100000
	eventually 10 test -e ready
	scontrol update JobId="$(job_id)" EndTime=now+1
	finish step
	assert_status 143
	refute_contains wireup:
	slurmd_log n1 | grep -q 'DUE TO TIME LIMIT'
}
