# Slurm's habits hold, also when wireup is the default.
# sandbox: --nodes 3
# sandbox: --conf MpiDefault=wireup
# sandbox: --conf LaunchParameters=use_interactive_step
# sandbox: --conf SlurmdDebug=debug2
# shellcheck disable=SC2016 # the tasks' shells expand these

load wireup

EXCHANGE=(init rounds=2 finalize)

# The second job gets other nodes if the first is still completing.
without_ids_and_times() {
	sed -E 's/StepId=[0-9.]+/StepId=/; s/\bn[1-3]\b/n/g; s/^\[[-0-9T:.]+\] //' <<<"$output"
}

# same_as_none SRUN_ARGUMENT...
same_as_none() {
	run srun --mpi=none "$@"
	local expected_status=$status expected
	mapfile -t expected < <(without_ids_and_times)
	run srun "$@"
	output=$(without_ids_and_times)
	assert_status "$expected_status" && assert_lines "${expected[@]}"
}

@test "it is the default for srun, in salloc and in sbatch" {
	run srun -N3 -n5 "$ACTOR" pmix "${EXCHANGE[@]}"
	assert_quiet_success
	run salloc -N3 -n5 sh -ec "srun $ACTOR pmi1 ${EXCHANGE[*]}; srun -N2 -n2 $ACTOR pmix ${EXCHANGE[*]}"
	assert_quiet_success
	run sbatch --wait --quiet -N3 -n5 -o out --wrap "srun $ACTOR pmi2 ${EXCHANGE[*]} say=done"
	assert_quiet_success
	assert_equal "$(grep -c 'done' out)" 5
}

@test "salloc's shell on a node gets no secret, and can run steps" {
	run as_user script --quiet --return --command 'salloc --quiet -N2' /dev/null \
		<<<"env | grep -c 'WIREUP_T[I]CKET'; srun -N2 $ACTOR pmix ${EXCHANGE[*]} say=ran; exit"
	assert_success
	assert_matches '^(.*[^0-9])?0.$' 1
	assert_matches '[01]: ran' 2
}

@test "many steps run at once on the same nodes" {
	run salloc -N3 --exclusive bash -ec "
		for step in {1..12}; do
			protocols=(${PROTOCOLS[*]})
			srun --overlap -N3 -n4 $ACTOR \${protocols[step % 3]} init salt=\$step \\
				0:touch=started\$step await=started{1..12} rounds=3 finalize &
			pids+=(\$!)
		done
		for pid in \${pids[@]}; do wait \$pid; done"
	assert_quiet_success
}

@test "srun and sbatch work from inside a step" {
	run srun -N2 -n2 sh -ec "
		[ \$SLURM_PROCID = 1 ] || srun --overlap -N2 -n2 $ACTOR pmix ${EXCHANGE[*]} say=inner
		[ \$SLURM_PROCID = 1 ] || srun --overlap -N2 -n2 $ACTOR pmi1 ${EXCHANGE[*]} say=inner
		[ \$SLURM_PROCID = 0 ] ||
			sbatch --wait --quiet -N2 -n2 -o out --wrap 'srun $ACTOR pmi2 ${EXCHANGE[*]} say=batch'
		$ACTOR pmix ${EXCHANGE[*]} say=outer"
	assert_success
	assert_lines {0,1}': '{inner,inner,outer}
	output=$(<out)
	assert_lines {0,1}': batch'
}

@test "a step that never speaks PMI has the output and exit code that it has under none" {
	same_as_none -N3 -n3 --label sh -c 'echo out $SLURM_PROCID; echo error >&2'
	same_as_none -N2 -n2 sh -c 'exit $((SLURM_PROCID * 3))'
	same_as_none -N2 -n2 sh -c '[ $SLURM_PROCID = 0 ] || kill -USR1 $$'
	same_as_none -N2 -n2 ./missing-program
	same_as_none -n1 grep -E '^(Sig(Blk|Ign|Cgt)|NoNewPrivs|Seccomp):' /proc/self/status
	run srun -N2 -n2 cat <<<input
	assert_lines input input
}

@test "its nodes finish at any time, and start no server" {
	start step srun -N3 -n3 sh -c '[ $SLURM_PROCID = 2 ] || exit $SLURM_PROCID
		touch running; until [ -e go ]; do sleep 0.1; done; echo last'
	eventually 10 test -e running
	sleep 1
	has_no_server n3
	assert_equal "$(on_host n3 ss -Hltn '( sport >= 60000 )')" ''
	touch go
	finish step
	assert_status 1
	assert_lines last 'srun: error: n2: task 1: Exited with exit code 1'
}

@test "it gets the signals that it is sent" {
	start step srun -N2 -n2 bash -c 'trap "echo got USR1; exit 5" USR1
		touch ready$SLURM_PROCID; while :; do sleep 0.1 & wait; done'
	eventually 10 test -e ready0 -a -e ready1
	signal step USR1
	finish step
	assert_status 5
	assert_matches '^got USR1$' 2
	refute_contains wireup:
}

@test "a task inherits one descriptor of ours, and no secret" {
	# The shell's own list may still hold the pipes. 3 is the folder that ls reads.
	run srun -N2 -n2 sh -c 'ls /proc/self/fd | grep -vx "[0-3]" | sed "s/^$PMI_FD$/PMI_FD/"
		env | grep -i -e ticket -e "[0-9a-f]\{64\}"; exit 0'
	assert_success
	assert_lines PMI_FD PMI_FD
}

@test "the secret is on no command line and in no log" {
	play_aside step -N2 -n2 -vvv -- pmix init fence 0:touch=running await=go finalize
	eventually 10 test -e running
	ps -e -o args >seen
	cat "/proc/$(server_pid n1)/environ" >>seen
	touch go
	finish step
	assert_success
	run grep -E '[0-9a-f]{64}|TICKET' seen step.out "$WIREUP_SANDBOX"/hosts/*/*.log
	assert_status 1
}

@test "the server runs as the job's user, and only it loads libpmix" {
	play_aside step -N2 -n2 -- pmix init fence 0:touch=running await=go finalize
	eventually 10 test -e running
	local server
	server=$(server_pid n2)
	assert_equal "$(ps -o ruser=,euser=,suser=,supgrp= -p "$server" | xargs)" 'alice alice alice alice'
	assert_equal "$(<"/proc/$server/oom_score_adj")" 0
	run grep -E 'libpmix|libfabric' "/proc/$(stepd_pid n2)/maps"
	assert_status 1
	touch go
	finish step
	assert_quiet_success
}

@test "scontrol lists the settings" {
	run scontrol show config
	assert_matches '^Wireup(Linger|Timeout) += 60$' 2
	assert_matches '^WireupRankPorts' 1
}
