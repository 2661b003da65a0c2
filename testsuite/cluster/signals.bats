# What Slurm and the user do to a running step has the effect that it has under none.
# mostly waits
# sandbox: --nodes 2
# sandbox: --conf KillWait=3 --mpi-conf WireupTimeout=2
# shellcheck disable=SC2154 # bats sets them

load wireup

# outcome_of PLUGIN PROTOCOL ACTION: sets $outcome, from a step that is then waiting.
outcome_of() {
	local init=(init fence)
	[[ $1 != none ]] || init=()
	rm -f ready*
	start step srun --mpi="$1" -N2 --ntasks-per-node 2 "$ACTOR" "$2" "${init[@]}" \
		0:touch=ready0 3:touch=ready3 sleep=20000
	eventually 10 test -e ready0 -a -e ready3
	$3
	finish step
	assert_in_time
	refute_contains wireup:
	outcome=$status
	assert_nothing_left
}

as_under_none() {
	local expected protocol
	PMI_SIZE=4 outcome_of none pmix "$1"
	expected=$outcome
	for protocol in "${PROTOCOLS[@]}"; do
		outcome_of wireup "$protocol" "$1"
		assert_equal "$outcome" "$expected"
	done
}

cancel() { scancel "$(job_id)"; }
cancel_step() { scancel "$(job_id).0"; }
send_usr1() { scancel --signal USR1 "$(job_id)"; }
send_term() { scancel --signal TERM "$(job_id)"; }
kill_srun() { signal step KILL; }

# Two must come within a second; for Slurm 26.05, within one second of the clock.
press_control_c_twice() {
	local srun
	# shellcheck disable=SC2154 # the harness sets it
	srun=$(pgrep --parent "${started[step]}")
	until grep -q 'sending Ctrl-C' step.out; do
		kill -INT "$srun" && sleep 0.3 || return
	done
}

@test "scancel of the job" { as_under_none cancel; }
@test "scancel of the step" { as_under_none cancel_step; }
@test "scancel --signal USR1" { as_under_none send_usr1; }
@test "scancel --signal TERM" { as_under_none send_term; }
@test "Ctrl-C" { as_under_none press_control_c_twice; }
@test "a killed srun" { as_under_none kill_srun; }

@test "ranks that clean up after scancel's SIGTERM get their time" {
	start step srun --mpi=wireup -N2 -n2 bash -c "
		trap 'kill \$!; [ \$SLURM_PROCID = 0 ] || sleep 1.2; echo saved; exit' TERM
		$ACTOR pmix init fence touch=ready\$SLURM_PROCID sleep=20000 & wait"
	eventually 10 test -e ready0 -a -e ready1
	cancel
	finish step
	assert_matches '^saved$' 2
	refute_contains wireup:
}

@test "a job that is suspended for longer than WireupTimeout goes on" {
	play_aside step -N2 -n2 -- pmix init fence 0:touch=ready 1:await=go rounds=1 finalize
	eventually 10 test -e ready
	scontrol suspend "$(job_id)"
	sleep 6
	scontrol resume "$(job_id)"
	touch go
	finish step
	assert_quiet_success
}
