# A rank fails: the step ends at once, with one message that names it.
# mostly waits
# sandbox: --nodes 3
# shellcheck disable=SC2016,SC2154 # the tasks' shells expand these; bats sets them

load wireup

TWO_EACH=(-N3 --ntasks-per-node 2)

# assert_verdict STATUS NODE REGEX: within a second of the file "now".
assert_verdict() {
	assert_within 1000 now && assert_status "$1" && assert_message "$3" &&
		eventually 2 assert_logged "$2" "$3"
}

@test "an abort gives srun its code, also 0" {
	for protocol in pmix pmi1; do
		for code in 42 0; do
			play "${TWO_EACH[@]}" -- "$protocol" init fence 3:touch=now 3:abort=$code fence
			assert_verdict $code n2 "rank 3 on n2 aborted with code $code: as the script says$"
		done
	done
}

@test "many ranks that abort at once give one message" {
	for protocol in "${PROTOCOLS[@]}"; do
		play "${TWO_EACH[@]}" -- "$protocol" init fence 0:touch=now abort=1
		assert_verdict 1 'n[1-3]' 'rank [0-5] on n[1-3] aborted with code 1'
	done
}

@test "what an aborting rank has printed is not lost" {
	for protocol in "${PROTOCOLS[@]}"; do
		as_user sh -c "srun --mpi=wireup -N3 -n3 $ACTOR $protocol init fence 1:flood=200000 1:abort=1 fence |
			{ sleep 1; cat; } >flood" 2>/dev/null
		assert_equal "$(grep -c 'of the flood$' flood)" 200000
	done
}

@test "a rank that exits after init gives its code, and never 0" {
	for protocol in "${PROTOCOLS[@]}"; do
		play "${TWO_EACH[@]}" -- "$protocol" init fence 3:touch=now 3:exit=7 sleep=20000
		assert_verdict 7 n2 'rank 3 on n2 exited with code 7 before it finalized$'
		play -N3 -n3 -- "$protocol" init fence 2:touch=now 2:exit=0 fence
		assert_verdict 1 n3 'rank 2 on n3 exited with code 0 before it finalized$'
	done
}

@test "ranks that all exit without finalize do not give 0" {
	for protocol in "${PROTOCOLS[@]}"; do
		play -N2 -n2 -- "$protocol" init fence
		assert_status 1
		assert_message 'rank [01] on n[12] exited with code 0 before it finalized$'
	done
}

@test "a rank that is killed gives 128 plus the signal" {
	for protocol in "${PROTOCOLS[@]}"; do
		for signal in 9 11 15; do
			play "${TWO_EACH[@]}" -- "$protocol" init fence 4:touch=now 4:kill=$signal fence
			assert_verdict $((128 + signal)) n3 "rank 4 on n3 was killed by signal $signal .* before it finalized$"
		done
	done
}

@test "a wrapper script hides no death" {
	for protocol in "${PROTOCOLS[@]}"; do
		local rank="$ACTOR $protocol init fence 3:touch=now 3:kill=11 fence"
		run srun --mpi=wireup "${TWO_EACH[@]}" sh -c "$rank; exit \$?"
		assert_verdict 139 n2 'rank 3 on n2 exited with code 139 before it finalized$'
		run srun --mpi=wireup "${TWO_EACH[@]}" sh -c "$rank; true"
		assert_verdict 1 n2 'rank 3 on n2 exited with code 0 before it finalized$'
		run srun --mpi=wireup "${TWO_EACH[@]}" bash -c "sleep 20 & $rank | cat; wait"
		assert_verdict 1 n2 'rank 3 on n2 ended before it finalized, in a script that still runs$'
	done
}

@test "a slow slurmstepd does not make a crash look like a script that still runs" {
	local stepd
	play_aside step -N2 -n2 -- pmix init fence 1:touch=ready 1:await=go 1:touch=dying 1:kill=11 fence
	eventually 10 test -e ready
	stepd=$(stepd_pid n2)
	kill -STOP "$stepd"
	touch go
	eventually 5 test -e dying
	sleep 0.8
	kill -CONT "$stepd"
	finish step
	assert_status 139
	assert_message 'rank 1 on n2 was killed by signal 11 '
}

@test "the first death is named, though the ranks that it takes along exit sooner" {
	run srun --mpi=wireup -N1 -n3 sh -c "$ACTOR pmix init fence 0:sleep=200 0:exit=23 fence
		code=\$?; [ \$code != 23 ] || sleep 0.1; exit \$code"
	assert_status 23
	assert_message 'rank 0 on n1 exited with code 23 before it finalized$'
}

@test "a rank that exits before init ends a step that waits for it" {
	local before='before it initialized, and other ranks wait for it$'
	for protocol in "${PROTOCOLS[@]}"; do
		play "${TWO_EACH[@]}" -- "$protocol" 3:exit=126 init 0:touch=now fence
		assert_verdict 126 n2 "rank 3 on n2 exited with code 126 $before"
		play -N3 -n3 -- "$protocol" 2:exit=126 init 0:touch=now fence
		assert_verdict 126 n3 "rank 2 on n3 exited with code 126 $before"
		play -N3 -n3 -- "$protocol" 0:sleep=700 0:touch=now 0:exit=0 init fence
		assert_verdict 1 'n[1-3]' "rank 0 on n1 exited with code 0 $before"
		play -N1 -n3 -- "$protocol" 1:sleep=700 1:touch=now 1:exit=0 init fence
		assert_verdict 1 n1 "rank 1 on n1 exited with code 0 $before"
	done
}

@test "a real program that lacks a library is named" {
	use_mpi openmpi4
	sed 's/libmpi\.so/libmpx.so/' "$MPI_PROGRAMS/world" >lacking
	chmod +x lacking
	printf '%s\n' '2 ./lacking' "* $MPI_PROGRAMS/world" >programs
	run -127 srun --mpi=wireup -N2 -n4 --ntasks-per-node 2 --multi-prog programs
	assert_message 'rank 2 on n2 exited with code 127 before it initialized'
}

@test "with --kill-on-bad-exit it is named, and not a rank that Slurm then kills" {
	for protocol in "${PROTOCOLS[@]}"; do
		play --kill-on-bad-exit "${TWO_EACH[@]}" -- "$protocol" 3:sleep=700 3:touch=now 3:exit=126 init sleep=20000
		assert_verdict 126 n2 'rank 3 on n2 exited with code 126 just before SIGTERM ended other ranks$'
	done
}

@test "a get from a rank that exited before init ends the step, near or far" {
	play -N1 -n2 -- pmix 1:exit=5 init touch=now get=a@1
	assert_verdict 5 n1 'rank 1 on n1 exited with code 5 before it initialized'
	play -N2 -n2 -- pmix 1:exit=5 init touch=now get=a@1
	assert_verdict 5 n2 'rank 1 on n2 exited with code 5 before it initialized'
	play -N2 --ntasks-per-node 2 -- pmix 3:exit=5 1,2:sleep=20000 init touch=now get=a@3
	assert_verdict 5 n2 'rank 3 on n2 exited with code 5 before it initialized'
	play -N1 -n2 -- pmi2 1:exit=5 init touch=now await-node=a
	assert_verdict 5 n1 'rank 1 on n1 exited with code 5 before it initialized'
}

@test "one that nobody needs ends nothing, even beside those that work on" {
	for protocol in pmix pmi1; do
		play "${TWO_EACH[@]}" -- "$protocol" 3:exit=3 init put=a 0:sleep=500 fence=0-2,4,5 get=a@0-2,4,5 \
			finalize say=done
		assert_status 3
		refute_contains wireup:
		assert_matches 'done' 5
	done
}

@test "a rank that finalizes and exits ends nothing" {
	for protocol in "${PROTOCOLS[@]}"; do
		play "${TWO_EACH[@]}" -- "$protocol" init put=a fence 1-3:finalize 1-3:exit=0 sleep=1000 get=a finalize
		assert_quiet_success
	done
}

@test "a fence that needs a rank that has finalized does not hang" {
	for protocol in "${PROTOCOLS[@]}"; do
		play -N2 -n2 -- "$protocol" init fence 1:finalize 1:sleep=1500 1:exit=0 '?fence' finalize
		assert_success
		assert_message 'rank 1 on n2 has finalized, and other ranks wait for it$'
		refute_contains 'fence: ok'
		play -N1 -n2 -- "$protocol" init fence 1:finalize 1:exit=0 sleep=300 '?fence' finalize
		assert_in_time
		refute_contains 'fence: ok'
		assert_message 'rank 1 on n1 has finalized, and other ranks wait for it$'
	done
}

@test "a one-task step is never ended" {
	for protocol in "${PROTOCOLS[@]}"; do
		run srun --mpi=wireup -n1 sh -c "$ACTOR $protocol init abort=1; echo \$?
			$ACTOR $protocol init kill=9 2>/dev/null; sleep 1; $ACTOR $protocol init rounds=1 finalize say=on"
		assert_success
		assert_matches '^(1|0: on)$' 2
		assert_matches '^wireup: rank 0 on n1 aborted with code 1' 1
	done
}

@test "a --pty shell is never ended: only its program gets the error" {
	for protocol in "${PROTOCOLS[@]}"; do
		# The second task's shell has no input, and ends at once.
		run as_user script --quiet --return --command "srun --mpi=wireup -N2 -n2 --pty sh" /dev/null \
			<<<"$ACTOR $protocol init fence; echo status \$?; sleep 0.5; echo ali''ve; exit"
		assert_success
		assert_contains 'wireup: rank 1 on n2 exited with code 0 before it initialized'
		assert_contains 'status 99'
		assert_contains alive
	done
}

@test "MPICH 4, which waits to be killed after its abort, leaves a one-task step's script" {
	use_mpi mpich4
	run srun --mpi=wireup -n1 sh -c "$MPI_PROGRAMS/abort 0 3; $MPI_PROGRAMS/world"
	assert_success
	assert_matches '^rank=0 size=1 ' 1
}

@test "a message stays one printable line" {
	play -n2 -- pmi1 init $'0:ask=cmd=abort exitcode=3 message=a\e[2Jb\r%s' fence
	assert_status 3
	assert_message 'rank 0 on n1 aborted with code 3: a\?\[2Jb\?%s$'
}

@test "bytes that are not PMI, or too many, end the step by name" {
	run srun --mpi=wireup -n2 bash -c '[ $PMI_RANK = 1 ] && printf "cmd=init pmi_version=1\nhello\n" >&$PMI_FD; sleep 20'
	assert_status 1
	assert_message 'rank 1 on n1 wrote something other than PMI to PMI_FD$'
}

# On one CPU, libpmix's thread reads both events before the server's own thread runs.
@test "a fence that begins just after a neighbour's death does not pass without it" {
	local server
	start step srun --mpi=wireup -w n1 -n2 sh -c '"$@"; sleep 5' - "$ACTOR" pmix init fence \
		1:pid=pid 0:touch=ready await=die 1:kill=9 await=go 0:touch=entering barrier touch=passed sleep=5000
	eventually 10 test -e ready -a -s pid
	server=$(server_pid n1)
	taskset --all-tasks --cpu-list --pid "$(ps -o psr= -p "$server" | xargs)" "$server" >/dev/null
	chrt --idle --pid 0 "$server"
	kill -STOP "$server"
	touch die
	eventually 10 test ! -e "$WIREUP_SANDBOX/hosts/n1/root/proc/$(<pid)"
	touch go
	eventually 10 test -e entering
	sleep 0.2
	kill -CONT "$server"
	finish step
	assert_failure
	[[ ! -e passed ]] || fail "the fence passed"
	assert_message 'rank 1 on n1 ended before it finalized'
}
