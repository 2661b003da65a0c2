# What the tests of forwarded I/O share.
# shellcheck disable=SC2154 # the harness and bats set them

load wireup

# shellcheck disable=SC2034 # for the tests
STREAMER=$PROGRAMS/streamer
# For a rank's script: it waits for the file "go".
# shellcheck disable=SC2034
AWAIT_GO='until [ -e go ]; do sleep 0.02; done'

step_is_listed() {
	step=$(squeue --steps --noheader --format %i | grep -E '\.[0-9]+$')
}

# launch SRUN_OPTION... SCRIPT: starts "step", and sets $step to its JOB.STEP
# once rank 0 runs. FORWARD=0 starts a plain one. The script has $R, its rank.
launch() {
	rm -f up go
	start step env WIREUP_FORWARD="${FORWARD-1}" srun --mpi=wireup "${@:1:$#-1}" \
		sh -c "R=\$SLURM_PROCID; touch up; ${*: -1}"
	eventually 10 test -e up
	eventually 5 step_is_listed
}

# forwarded SRUN_OPTION... SCRIPT: runs such a step to its end.
forwarded() {
	run as_user env WIREUP_FORWARD="${FORWARD-1}" srun --mpi=wireup "${@:1:$#-1}" \
		sh -c "R=\$SLURM_PROCID; ${*: -1}"
}

# For --output: "none" would send it all to srun first, at Slurm's slow pace.
nowhere() {
	local rank
	for rank in 0 1 2 3; do
		ln -sf /dev/null "null.$rank"
	done
	echo null.%t
}

# pace BYTES SECONDS: copies its input, and sleeps after each so many bytes.
pace() {
	split --bytes "$1" --filter "cat; sleep $2"
}

# peak_kib PID: the most memory that it has had.
peak_kib() {
	awk '$1 == "VmHWM:" { print $2 }' "/proc/$1/status"
}

# assert_peak_below KIB PID...
assert_peak_below() {
	local pid
	for pid in "${@:2}"; do
		(($(peak_kib "$pid") < $1 * ${SLOWDOWN:-1})) ||
			fail "$(<"/proc/$pid/comm") has had $(peak_kib "$pid") KiB" || return 1
	done
}

# through_a_slow_tail LAST BYTES SECONDS: rank 1 counts to LAST, for a viewer
# of that pace. Nobody on the way may hold more than a few windows.
through_a_slow_tail() {
	launch -N2 --output "$(nowhere)" "[ \$R = 0 ] && exec sh -c '${AWAIT_GO/go/stop}'
		echo 0; $AWAIT_GO; seq $1; touch counted; ${AWAIT_GO/go/stop}"
	as_user wireup tail "$step" --ranks 1 --raw 2>complaints |
		{ read -r && touch go && pace "$2" "$3"; } | cksum >got 3>&- &
	local viewing=$!
	eventually "${LIMIT:-30}" test -e counted
	assert_peak_below 16000 "$(server_pid n2)" "$(stepd_pid n2)" "$(pgrep --newest --exact srun)" \
		"$(pgrep --exact wireup-inspect)"
	touch stop
	wait $viewing
	finish step
	assert_quiet_success
	assert_equal "$(<complaints)" ''
	assert_equal "$(<got)" "$(seq "$1" | cksum)"
}

# through_a_slow_rank LAST BYTES SECONDS: the same for "wireup feed".
through_a_slow_rank() {
	launch -N2 "[ \$R = 0 ] || split --bytes $2 --filter 'cat; sleep $3' | cksum; $AWAIT_GO"
	run as_user sh -c "seq $1 | wireup feed $step --rank 1"
	assert_quiet_success
	assert_peak_below 16000 "$(server_pid n2)" "$(stepd_pid n2)" "$(pgrep --newest --exact srun)"
	touch go
	finish step
	assert_success
	assert_output "$(seq "$1" | cksum)"
}
