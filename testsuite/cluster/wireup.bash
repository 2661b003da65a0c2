# What the tests of the plugin and the server share.
# shellcheck disable=SC2154 # the harness and bats set them

load harness/cluster

ACTOR=$PROGRAMS/actor
# shellcheck disable=SC2034 # for the tests
PROTOCOLS=(pmix pmi1 pmi2)

# play SRUN_OPTION... -- PROTOCOL ACTION...
play() {
	local options=()
	while [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	run srun --mpi=wireup "${options[@]}" "$ACTOR" "${@:2}"
}

# play_aside NAME SRUN_OPTION... -- PROTOCOL ACTION...: see "start".
play_aside() {
	local name=$1 options=()
	while [[ $2 != -- ]]; do
		options+=("$2")
		shift
	done
	start "$name" srun --mpi=wireup "${options[@]}" "$ACTOR" "${@:3}"
}

assert_quiet_success() {
	assert_success && assert_output ''
}

# assert_message REGEX: it matches our one message.
assert_message() {
	assert_matches 'wireup:' 1 && assert_matches "^wireup: $1" 1
}

# assert_world HOSTS [APPNUMS]: "world" printed what these words, by rank, imply.
assert_world() {
	local hosts appnums rank other neighbours expected=()
	read -ra hosts <<<"$1"
	read -ra appnums <<<"${2-}"
	local size=${#hosts[@]}
	for rank in "${!hosts[@]}"; do
		neighbours=''
		for other in "${!hosts[@]}"; do
			[[ ${hosts[other]} != "${hosts[rank]}" ]] || neighbours+=,$other
		done
		expected+=("rank=$rank size=$size appnum=${appnums[rank]-0} host=${hosts[rank]} local=${neighbours#,} sum=$((size * (size - 1) / 2))")
	done
	assert_success && assert_lines "${expected[@]}"
}

# pid_on NODE PATTERN: the login host's number for a process of that node.
pid_on() {
	pgrep --ns "$(<"$WIREUP_SANDBOX/hosts/$1/pid")" --nslist pid --full "$2"
}

server_pid() {
	pid_on "$1" '^[^ ]*/wireup-server '
}

stepd_pid() {
	pid_on "$1" '^slurmstepd: \[[0-9]+\.[0-9]+\]'
}

has_no_server() {
	! server_pid "$1" >/dev/null
}

now_ms() {
	echo $((${EPOCHREALTIME//[.,]/} / 1000))
}

# assert_within MS FILE: of the time at which the file was written.
assert_within() {
	local late=$(($(now_ms) - $(date -r "$2" +%s%3N)))
	((late <= $1 * ${SLOWDOWN:-1})) || fail_with_output "took $late ms, and not $1"
}

# assert_logged NODE REGEX: one line, since the test began, and on no other node.
assert_logged() {
	local size log
	# shellcheck disable=SC2034 # for the assertions
	output=$(while read -r size log; do
		[[ $log == total ]] ||
			tail -c +$((size + 1)) "$log" | sed -n "s/.*wireup: /$(basename "${log%/*}"): /p"
	done <"$BATS_TEST_TMPDIR/log-sizes")
	assert_matches . 1 && assert_matches "^$1: $2" 1 &&
		wc -c "$WIREUP_SANDBOX"/hosts/n*/slurmd.log >"$BATS_TEST_TMPDIR/log-sizes"
}

job_id() {
	squeue --noheader --format %A
}

# For ranks of one host that are told they are on different nodes, or are in different steps.
use_openmpi_apart() {
	use_mpi openmpi4
	! pkg-config --atleast-version 6 ompi-c ||
		skip "Open MPI 6 makes no TCP connection within a host"
}
