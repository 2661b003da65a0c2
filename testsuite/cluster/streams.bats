# WIREUP_FORWARD, wireup tail and wireup feed.
# sandbox: --nodes 3
# sandbox: --conf SrunPortRange=
# shellcheck disable=SC2154,SC2016 # bats sets them; the ranks expand their scripts

load streams

@test "tail follows chosen ranks in labelled whole lines, from before it came to their last" {
	launch -N3 -n6 "echo early \$R; echo fault \$R >&2; printf 'a line of '; $AWAIT_GO; echo \$R; printf unended"
	start some wireup tail "$step" --ranks '1, 3-4'
	start all wireup tail "$step"
	start faults wireup tail --stderr "$step" --ranks 5
	eventually 5 grep -q early some.out
	eventually 5 grep -q early all.out
	eventually 5 grep -q fault faults.out
	touch go
	finish some
	assert_success
	assert_lines {1,3,4}': unended' '1: early 1' '3: early 3' '4: early 4' '1: a line of 1' '3: a line of 3' '4: a line of 4'
	finish all
	assert_success
	assert_matches '^([0-5]): (early \1|a line of \1|unended)$' 18
	finish faults
	assert_success
	assert_output '5: fault 5'
	finish step
	assert_success
}

@test "feed writes to any rank, and ends its input unless it is to keep it open" {
	launch -N2 -n4 --label 'while read -r line; do echo "$line"; done; echo over; '"$AWAIT_GO"
	for words in '3 --keep-open one' '3 two' '0 three' '1 four' '2 five'; do
		# shellcheck disable=SC2086 # they are words
		run as_user wireup feed "$step" --rank ${words% *} <<<"${words##* }"
		assert_quiet_success
	done
	run as_user wireup feed "$step" --rank 3 <<<late
	assert_status 1
	assert_output "wireup feed: step $step: rank 3 takes no input: that has ended, or is a file or a terminal"
	touch go
	finish step
	assert_success
	assert_lines '3: one' '3: two' '0: three' '1: four' '2: five' {0..3}': over'
}

@test "a killed feed leaves the rank's input open, and one whose rank ends is told" {
	launch -N2 "[ \$R = 0 ] || head -n 2"
	mkfifo -m 666 keys
	start first sh -c "exec wireup feed $step --rank 1 <keys"
	{
		echo one
		eventually 5 pgrep --exact wireup-inspect >/dev/null
		sleep 0.3
		signal first KILL
	} >keys
	finish first
	run as_user sh -c "yes | wireup feed $step --rank 1"
	assert_status 1
	assert_output "wireup feed: step $step: the input of rank 1 has ended before it had all"
	finish step
	assert_success
	assert_matches '^y$'
}

@test "Slurm's output, files and input are the same with and without forwarding" {
	local script='seq 20000; for i in 1 2 3; do echo out $R; echo err $R >&2; done
		[ -t 1 ] && echo terminal; cksum; printf end >>/dev/stdout; exit 0' way number
	local ways=('-o out.%t' '-o out.%t -e err.%t' '-l -o out.%t -e err.%t' "-u -i $PWD/input")
	seq 50000 >input
	for FORWARD in 0 1; do
		for number in "${!ways[@]}"; do
			install -d -o alice "$FORWARD.$number"
			pushd "$FORWARD.$number"
			read -ra way <<<"${ways[number]}"
			forwarded -N2 --open-mode append "${way[@]}" "$script" <../input
			assert_success
			tr -d '\n' <<<"$output" | fold -w 1 | sort | cksum >srun
			popd
		done
		forwarded -N2 cat < <(:)
		assert_quiet_success
	done
	for number in "${!ways[@]}"; do
		diff -r "0.$number" "1.$number"
	done
	grep -q "$(cksum <input)" 1.0/out.1
}

@test "a slow viewer gets every byte, and memory stays small" {
	through_a_slow_tail 5000000 2M 0.03
}

@test "a slow rank gets every byte that it is fed" {
	through_a_slow_rank 5000000 2M 0.03
}

@test "the step waits for a slow viewer to take a rank's last lines" {
	launch -N1 --output "$(nowhere)" "echo 0; $AWAIT_GO; seq 70000"
	as_user wireup tail "$step" --raw | { read -r && touch go && pace 64K 0.3; } >got
	seq 70000 | cmp - got
	finish step
	assert_quiet_success
}

@test "a viewer that stalls or is killed costs the job nothing, and is told what it missed" {
	launch -N2 --output out.%t "echo 0; $AWAIT_GO; seq 2000000; touch counted.\$R; ${AWAIT_GO/go/stop}; echo last"
	start stalled wireup tail "$step" --ranks 1
	start killed wireup tail "$step"
	start late wireup tail "$step" --ranks 0
	for viewer in stalled killed late; do
		eventually 5 grep -q ': 0' $viewer.out
		signal $viewer STOP
	done
	touch go
	signal killed KILL
	eventually 10 test -e counted.0 -a -e counted.1
	signal stalled CONT
	eventually 5 grep -q '^1: 2000000' stalled.out
	touch stop
	finish step
	assert_quiet_success
	{ echo 0 && seq 2000000 && echo last; } >expected
	cmp expected out.0
	cmp expected out.1
	finish killed

	finish stalled
	assert_status 1
	local missed shown
	missed=$(sed -n "s/^wireup tail: step $step: missed \([0-9]*\) bytes of rank 1, .*/\1/p" stalled.out)
	shown=$(sed -n 's/^1: //p' stalled.out | tee shown | wc -c)
	assert_equal $((missed + shown)) "$(wc -c <expected)"
	head -n -1 shown | sort --check --numeric-sort
	assert_equal "$(tail -n 1 shown)" last

	signal late CONT
	finish late
	assert_status 1
	assert_matches "^wireup tail: step $step: missed ([0-9]+ bytes|the end) of rank 0" 1
}

@test "only the owner and root may tail or feed, and only a forwarded step's own ranks" {
	launch -N2 "echo secret; head -n 1"
	for command in tail 'feed --rank 0'; do
		# shellcheck disable=SC2086 # they are words
		AS_USER=bob run as_user wireup $command "$step" <<<intruder
		assert_status 1
		assert_output "wireup ${command%% *}: step $step: only its owner and root may see it"
	done
	run as_user wireup tail "$step" --ranks 1-2
	assert_status 1
	assert_output "wireup tail: step $step: it has no rank 2: its last is 1"
	run as_user wireup feed "${step%.*}.7" --rank 0
	assert_status 1
	assert_output "wireup feed: step ${step%.*}.7: no such step is running"

	timeout 30 wireup tail "$step" >root.out 3>&- &
	eventually 5 grep -q secret root.out
	assert_equal "$(ps -o user= -C wireup-inspect)" alice
	timeout 30 wireup feed "$step" --rank 0 <<<root
	as_user wireup feed "$step" --rank 1 </dev/null
	wait $!
	output=$(<root.out)
	assert_lines '0: secret' '1: secret' '0: root'
	finish step

	FORWARD=0 launch -N2 "$AWAIT_GO"
	for command in tail 'feed --rank 1'; do
		# shellcheck disable=SC2086 # they are words
		run as_user wireup $command "$step" <<<words
		assert_status 1
		assert_output "wireup ${command%% *}: step $step: it is not forwarded: start it with WIREUP_FORWARD=1"
	done
	touch go
	finish step
	assert_quiet_success
}

@test "the examples of --help work" {
	local examples number
	launch -N2 -n12 "echo up; $AWAIT_GO"
	mapfile -t examples < <(wireup tail --help | sed '1,/^Examples:$/d')
	for number in "${!examples[@]}"; do
		start "tail$number" sh -c "${examples[number]//1234.0/$step}"
		eventually 5 grep -q 'up$' "tail$number.out"
	done
	run as_user sh -ec "$(wireup feed --help | sed "1,/^Examples:$/d; s/1234.0/$step/")"
	assert_quiet_success
	touch go
	for number in "${!examples[@]}"; do
		finish "tail$number"
		assert_success
	done
	finish step
}

@test "bad usage is refused" {
	for words in tail 'tail 1' 'tail 1.0 2.0' 'tail 1.0 --ranks 3-1' 'tail 1.0 --ranks 1,' 'tail 1.0 --ranks=' \
		'feed 1.0' 'feed 1.0 --rank 1,2' 'feed --rank 1' 'feed 1.0 --rank -1'; do
		# shellcheck disable=SC2086 # they are words
		run wireup $words
		assert_status 2
		assert_matches "^wireup ${words%% *}: " 1
	done
}

@test "as a step fails, its ranks' last words reach srun past a viewer that holds them up" {
	launch -N2 "echo 0; $AWAIT_GO; [ \$R = 0 ] && exec $ACTOR pmix init await=said exit=3
		seq 55000; echo last words; exec $ACTOR pmix init touch=said fence"
	start viewer wireup tail "$step" --ranks 1
	eventually 5 grep -q ': 0' viewer.out
	signal viewer STOP
	touch go
	finish step
	assert_status 3
	assert_matches '^last words$' 1
	signal viewer CONT
	finish viewer
}

@test "a forwarded step does not outlive its server, and a full disk is told of" {
	launch -N2 "$AWAIT_GO"
	eventually 5 server_pid n2
	sleep 0.2
	kill -KILL "$(server_pid n2)"
	finish step
	assert_failure
	assert_message 'wireup-server on n2 has died'

	ln -s /dev/full out.0
	forwarded -n1 --output out.%t --error /dev/null 'echo lost; echo lost'
	assert_success
	assert_message 'cannot write the output of rank 0 on n1: No space left on device'
}

@test "ranks of a heterogeneous step, and of MPI, are followed alike" {
	use_mpi openmpi4
	start step salloc --quiet -N2 env WIREUP_FORWARD=1 srun --mpi=wireup \
		-n1 sh -c "$MPI_PROGRAMS/world; $AWAIT_GO" : -n1 sh -c "$MPI_PROGRAMS/world; echo up >up; $AWAIT_GO"
	eventually 20 test -e up
	start viewer wireup tail "$(job_id).0"
	eventually 5 grep -q '^0: ' viewer.out
	touch go
	finish viewer
	assert_success
	assert_matches '^([01]): rank=\1 size=2 ' 2
	finish step
	assert_success
}
