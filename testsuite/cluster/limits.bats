# A site that confines jobs with task/cgroup, and sets no SrunPortRange.
# sandbox: --nodes 2 --cpus 2
# sandbox: --conf SrunPortRange=
# sandbox: --conf TaskPlugin=task/cgroup --conf SelectTypeParameters=CR_Core_Memory
# sandbox: --cgroup-conf ConstrainRAMSpace=yes --cgroup-conf ConstrainCores=yes
# sandbox: --mpi-conf WireupLinger=2 --mpi-conf WireupTimeout=soon

load wireup

@test "any port will do" {
	for protocol in "${PROTOCOLS[@]}"; do
		play -N2 -n4 --mem=200 -- "$protocol" init rounds=2 finalize
		assert_quiet_success
	done
}

@test "it serves for WireupLinger, and a later get says why it fails" {
	play_aside step -N2 -n2 --mem=200 -- pmix init put=a barrier 1:finalize 1:touch=left 1:exit=0 \
		await=go '?get=a@1' finalize
	eventually 10 test -e left
	eventually 10 has_no_server n2
	touch go
	finish step
	assert_success
	assert_message 'every rank on n2 exited more than WireupLinger=2 s before'
	assert_contains '0: get: UNREACHABLE'
}

@test "a forged launch cannot make root cancel another user's step" {
	AS_USER=bob start step srun --mpi=none -w n2 -n1 --mem=100 sh -c 'touch ready; until [ -e go ]; do sleep 0.1; done'
	eventually 10 test -e ready
	local task=(-n1 "$ACTOR" pmi1 init fence)
	# Without a hub, the nodes cancel the step themselves.
	run salloc --quiet -N2 --mem=100 env FORGED_JOB="$(job_id)" \
		LD_PRELOAD="$PROGRAMS/.libs/forged_job.so" srun --mpi=wireup "${task[@]}" : "${task[@]}"
	assert_failure
	assert_contains "wireup: srun's host cannot listen"
	touch go
	finish step
	assert_quiet_success
}

@test "a bad setting is named and ignored" {
	run slurmd_log n1
	assert_contains 'wireup: ignoring WireupTimeout=soon in mpi.conf: it takes seconds, from 1 to 86400'
	run scontrol show config
	assert_matches '^WireupTimeout += 60$' 1
	assert_matches '^WireupLinger += 2$' 1
}
