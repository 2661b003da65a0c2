# Trouble in wireup itself fails only a step that needs wireup.
# sandbox: --nodes 3
# sandbox: --conf SrunPortRange=61000-61005
# shellcheck disable=SC2154 # bats sets $output

load wireup

SERVER=$PREFIX/libexec/wireup/wireup-server

teardown() {
	[[ ! -e $BATS_TEST_TMPDIR/replaced ]] || on_host n2 umount "$SERVER"
	[[ ! ${holder-} ]] || { touch release && wait "$holder"; }
	cluster_teardown
}

# hold_ports HOST FIRST LAST
hold_ports() {
	LIMIT=100 on_host "$1" "$PROGRAMS/hold_ports" "$2" "$3" "$PWD/held" "$PWD/release" &
	holder=$!
	eventually 5 test -e held
}

# replace_server FILE: on n2 alone.
replace_server() {
	on_host n2 mount --bind "$1" "$SERVER"
	touch "$BATS_TEST_TMPDIR/replaced"
}

assert_plain_step_runs() {
	run srun --mpi=wireup -N2 -n2 hostname
	assert_success && assert_lines n1 n2
}

# assert_pmi_steps_fail REGEX: before any rank is past its first fence.
assert_pmi_steps_fail() {
	local protocol began
	for protocol in "${PROTOCOLS[@]}"; do
		began=$(now_ms)
		play -N2 -n2 -- "$protocol" init fence say=ran finalize
		assert_failure
		assert_matches "wireup: $1"
		refute_contains ': ran'
		(($(now_ms) - began < 4000))
	done
}

# Open MPI 5 runs on alone when it cannot reach its server.
assert_no_rank_runs_alone() {
	use_mpi openmpi5
	# shellcheck disable=SC2034 # for the teardown
	IGNORE_LEFTOVERS=sm_segment
	run srun --mpi=wireup -N2 -n4 --ntasks-per-node 2 "$MPI_PROGRAMS/world"
	assert_failure
	refute_contains size=
}

@test "a node with no free port" {
	hold_ports n2 61000 61005
	assert_plain_step_runs
	assert_pmi_steps_fail 'n2 has no free port among ports 61000-61005'
	assert_message .
	assert_no_rank_runs_alone
}

@test "srun's host with ports for srun but none for the hub" {
	hold_ports login 61000 61001
	assert_plain_step_runs
	assert_pmi_steps_fail "srun's host has no free port among ports 61000-61005"
	assert_matches wireup: 1
	assert_no_rank_runs_alone
}

@test "a server that cannot make its folder" {
	on_host n2 mount -t tmpfs -o ro none /tmp
	play -N2 -n2 -- pmix init fence say=ran finalize
	on_host n2 umount /tmp
	assert_status 1
	assert_message 'wireup-server on n2 has died: .*cannot make /tmp/'
}

@test "a server that cannot be run" {
	touch not-a-program
	replace_server "$PWD/not-a-program"
	assert_plain_step_runs
	assert_pmi_steps_fail "cannot start $SERVER on n2: Permission denied"
	assert_message .
	assert_no_rank_runs_alone
}

@test "a server that lacks a library" {
	sed 's/libpmix\.so/libpmiy.so/' "$SERVER" >/run/lacking
	chmod +x /run/lacking
	replace_server /run/lacking
	assert_plain_step_runs
	assert_pmi_steps_fail 'wireup-server on n2 cannot start: .*libpmiy.so.* cannot open shared object'
	assert_message .
	assert_no_rank_runs_alone
}
