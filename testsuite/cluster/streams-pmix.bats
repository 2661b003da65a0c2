# PMIx_IOF_pull and PMIx_IOF_push.
# sandbox: --nodes 3
# shellcheck disable=SC2154,SC2016 # bats sets them; the ranks expand their scripts

load streams

need_push() {
	[[ $(pkg-config --modversion pmix) != 6.1.* ]] ||
		skip "libpmix 6.1's client reports every push as PMIX_ERR_COMM_FAILURE"
}

@test "a rank pulls the output, errors and diagnostics of others, near and far, to their ends" {
	forwarded -N2 -n4 --output "$(nowhere)" "[ \$R = 0 ] && exec $STREAMER init pull=own:*,oed 'run=touch go' ends=9 stop >said
		echo early; $AWAIT_GO; seq 300000; echo fault \$R >&2; exit \$((R / 3))"
	assert_status 1
	assert_equal "$(<said)" ''
	for rank in 1 2 3; do
		{ echo early && seq 300000; } | cmp - pulled.$rank.o
		assert_equal "$(<pulled.$rank.e)" "fault $rank"
	done
	assert_equal "$(cat pulled.?.d | cut -d ' ' -f 1-9)" 'wireup: rank 3 on n2 exited with code 1'
}

@test "a rank pushes to one rank and to all, and ends their input" {
	need_push
	seq 500000 >long
	echo short >short
	forwarded -N2 -n3 "[ \$R = 0 ] && exec $STREAMER init push=own:2,long push=own:*,short close=own:* push=own:1,short
		cat >fed.\$R" </dev/null
	assert_success
	assert_matches '^push: .*IOF.COMPLETE' 1
	cmp short fed.1
	cat long short | cmp - fed.2
}

@test "a pull or a push that cannot work says so at once" {
	need_push
	echo short >short
	FORWARD=0 forwarded -N2 "[ \$R = 1 ] || exec $STREAMER init pull=own:0,o push=own:0,short"
	assert_success
	assert_matches '^(pull|push): (PMIX_ERR_)?NOT.SUPPORTED$' 2
	assert_message 'PMIx_IOF_pull and PMIx_IOF_push need step [0-9]+\.0 to be started with WIREUP_FORWARD=1'
	forwarded -n1 "exec $STREAMER init pull=own:1,o push=own:1,short pull=other:0,o pull=wireup.\$SLURM_JOB_ID.9:0,o"
	assert_success
	assert_matches '^(pull|push): (PMIX_ERR_)?NOT.FOUND$' 4
}

@test "a tool pulls and pushes, as a step of its own or by a server's address" {
	need_push
	echo short >short
	launch -N2 'echo "$PMIX_SERVER_URI4" >uri.$R; echo early; cat'
	local job=${step%.*}
	eventually 5 test -s uri.0
	run as_user srun --jobid "$job" --overlap -N1 -n1 --mpi=wireup \
		"$STREAMER" tool steps "pull=wireup.$step:1,o" "push=wireup.$step:1,short" "close=wireup.$step:1" ends=1
	assert_success
	assert_equal "$(tr , '\n' <<<"$output" | sort | xargs)" "wireup.$job.0 wireup.$job.1"
	run on_host --user alice n1 env -C "$PWD" "$STREAMER" "tool=$(<uri.0)" steps \
		"pull=wireup.$step:0,o" "push=wireup.$step:0,short" "close=wireup.$step:0" ends=1
	assert_success
	assert_output "wireup.$step"
	assert_equal "$(cat pulled.{0,1}.o)" $'early\nshort\nearly\nshort'
	finish step
	assert_success
}

@test "a slow client gets every byte, and one that stalls is told what it missed" {
	mkfifo -m 666 pulled.1.o
	launch -N2 --output "$(nowhere)" "[ \$R = 0 ] && exec $STREAMER init pull=own:1,o 'run=touch go' ends=1 'run=${AWAIT_GO/go/stop}' >said
		$AWAIT_GO; seq 5000000"
	pace 4M 0.03 <pulled.1.o | cksum >got
	assert_peak_below 24000 "$(server_pid n1)"
	touch stop
	finish step
	assert_quiet_success
	assert_equal "$(<got)$(<said)" "$(seq 5000000 | cksum)"

	launch -N2 --output "$(nowhere)" "[ \$R = 0 ] && exec $STREAMER init pull=own:1,o 'run=touch go' ends=1 >said
		$AWAIT_GO; seq 1000000; touch counted"
	eventually 10 test -e counted
	local got
	got=$(wc -c <pulled.1.o)
	finish step
	assert_quiet_success
	assert_equal $((got + $(sed 's/missed//' said | paste -s -d +))) "$(seq 1000000 | wc -c)"
}

@test "fences go on beside a stream that fills the links, and beside one that is stuck" {
	mkfifo -m 666 pulled.1.o
	cat pulled.1.o >/dev/null 3>&- &
	seq 500000 >long
	forwarded -N2 --output "$(nowhere)" "if [ \$R = 0 ]; then
			$STREAMER tool push=own:1,long >/dev/null &
			$STREAMER init pull=own:1,o 'run=touch go' fence=100 >said
		else
			$AWAIT_GO; yes & $STREAMER init fence=100; kill \$!
		fi" </dev/null
	assert_quiet_success
	output=$(<said)
	assert_matches '^fences: median [0-9]+ us' 1
	assert_matches . 1
}

@test "a parent pulls its children's output and pushes their input, and srun has that output too" {
	need_push
	echo short >short
	run salloc -N3 env WIREUP_FORWARD=1 srun --mpi=wireup -N1 -n1 "$STREAMER" init \
		'spawn=2,echo early; cat; seq 200000 >&2' 'pull=child:*,oe' 'push=child:*,short' 'close=child:*' ends=4 </dev/null
	assert_success
	assert_matches '^(early|short)$' 4
	assert_matches '^(spawn|pull|push|close|missed|rank)' 0
	for rank in 0 1; do
		assert_equal "$(<pulled.$rank.o)" $'early\nshort'
		seq 200000 | cmp - pulled.$rank.e
	done
}
