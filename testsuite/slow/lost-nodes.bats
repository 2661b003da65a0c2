# How far a step with WIREUP_ON_FAILURE=notify survives the loss of a node.
# sandbox: --nodes 3
# sandbox: --conf SrunPortRange= --conf KillWait=1
# shellcheck disable=SC2034,SC2154 # the harness reads these; bats sets them

load slow

teardown() {
	ip -n switch link set n2 up
	scontrol update nodename=n2 state=resume 2>/dev/null || true
	LEFTOVER_SECONDS=60 cluster_teardown
}

# lose_n2 COMMAND [SRUN_OPTION]: returns once the survivors have met without it.
lose_n2() {
	WIREUP_ON_FAILURE=notify WIREUP_TIMEOUT=2 play_aside step -N3 -n3 "${@:2}" -- pmix init listen fence \
		1:touch=ready 1:sleep=25000 event '?fence' fence=0,2 0:touch=met await=go say=on finalize
	eventually 10 test -e ready
	"$1"
	eventually 10 test -e met
}

unplug() {
	ip -n switch link set n2 down
}

kill_stepd() {
	kill -KILL "$(stepd_pid n2)"
}

assert_survived() {
	touch go
	finish step
	assert_success
	assert_matches '^[02]: ended 1 code 0$' 2
	assert_matches '^[02]: fence: UNREACHABLE$' 2
	assert_matches '^[02]: on$' 2
}

has_no_rank_on_n2() {
	! pid_on n2 "^$ACTOR" >/dev/null
}

@test "a silent node is missed although nobody waits, and its ranks end when it returns" {
	lose_n2 unplug
	ip -n switch link set n2 up
	eventually 15 has_no_rank_on_n2
	assert_survived
	assert_contains 'wireup: n2 has not answered n1 for 2 s'
}

@test "srun does not wait for a node that stays silent" {
	lose_n2 unplug
	assert_survived
	assert_contains 'wireup: the survivors have exited'
}

@test "with --no-kill, the step outlives Slurm's taking the node down" {
	lose_n2 unplug --no-kill
	scontrol update nodename=n2 state=down reason=test
	eventually 10 grep -q 'Node failure on n2' step.out
	assert_survived
}

@test "without it, Slurm then ends the job" {
	lose_n2 unplug
	scontrol update nodename=n2 state=down reason=test
	finish step
	assert_failure
	assert_contains 'DUE TO NODE FAILURE'
}

# It comes last, since Slurm leaves that step's files and cgroups behind.
@test "a killed slurmstepd costs only its node's ranks" {
	IGNORE_LEFTOVERS=n2
	lose_n2 kill_stepd
	assert_survived
}
