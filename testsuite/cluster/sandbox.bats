# The sandbox's own promises, seen from the machine that runs it.
# sandbox: none

load harness/assert

sandbox() {
	timeout --verbose --kill-after 10 60 wireup-sandbox "$@" 3>&-
}

descendants() {
	local child
	for child in $(pgrep --parent "$1"); do
		echo "$child"
		descendants "$child"
	done
}

# Starts a sandbox as a terminal would, in a process group of its own, with a
# job running. Notes its processes and cgroups, as other sandboxes may run too.
start_busy_sandbox() {
	local keeper
	setsid env --default-signal wireup-sandbox --nodes 2 --root bash -c '
		srun -N2 sh -c "touch /tmp/$0 /dev/shm/$0; echo running; exec sleep 60" &
		eval "$1"
		wait' "$marker" "${1-}" >"$out" 2>&1 3>&- &
	front=$!
	eventually 30 grep -q running "$out"
	keeper=$(pgrep --parent "$front" --full -- --as-keeper)
	processes=$(descendants "$front" | paste -sd ,)
	mapfile -t cgroups < <(find /sys/fs/cgroup -name "wireup-sandbox.$keeper.*" -prune)
	[[ $(ps -o comm= -p "$processes") == *slurmstepd* ]]
}

all_is_gone() {
	local cgroup
	[[ ! $(ps -o stat= -p "$processes" | sed '/^Z/d') ]] || return
	for cgroup in "${cgroups[@]}"; do
		[[ ! -e $cgroup ]] || return
	done
	[[ ! -e /tmp/$marker && ! -e /dev/shm/$marker && ! -e /run/wireup-sandbox ]]
}

wait_for_front() {
	status=0
	wait "$front" || status=$?
	front=
	output=$(<"$out")
}

setup() {
	out=$BATS_TEST_TMPDIR/out
	marker=sandbox-test.$$
}

teardown() {
	[[ ! ${front-} ]] || kill "$front" 2>/dev/null || true
}

@test "the command runs on the login host, as a user that only the sandbox has" {
	run sandbox --nodes 1 bash -c 'echo "$HOSTNAME $(id -un) $(id -u) $(id -u bob)"; [[ $PWD == "$HOME" && -w . ]]'
	assert_success
	assert_output 'login alice 61001 61002'
	run getent passwd 61001
	refute_contains /run/wireup-sandbox
}

@test "the exit status and standard input are the command's" {
	run sandbox --nodes 1 sh -c 'read -r status; exit "$status"' <<<42
	assert_status 42
}

@test "options set the nodes and their CPUs, and add, replace and remove lines" {
	run sandbox -N3 --cpus=5 --conf mpidefault=pmi2 -c SrunPortRange= -c KillWait=7 \
		--mpi-conf WireupTimeout=77 sh -c 'sinfo -ho "%N %c"; scontrol show config | tr -s " "'
	assert_success
	assert_contains 'n[1-3] 5'
	assert_contains 'MpiDefault = pmi2'
	assert_contains 'SrunPortRange = 0-0'
	assert_contains 'KillWait = 7 sec'
	assert_contains 'WireupTimeout = 77'
}

@test "bad options get a message and status 125" {
	run sandbox --nodes 0 true
	assert_status 125
	assert_contains "--nodes takes a number from 1 to 1000, not '0'"
	run sandbox --conf nonsense true
	assert_status 125
	assert_contains 'takes a line such as Key=Value'
	run sandbox --ip 5 true
	assert_status 125
	assert_contains '--ip takes 4, 6 or both'
	run sandbox --file ../passwd:x true
	assert_status 125
	assert_contains '--file takes a name and a line'
	run sandbox --frobnicate true
	assert_status 125
	assert_contains "unknown option '--frobnicate'"
	run sandbox exec n1 true
	assert_status 125
	assert_contains 'only inside a sandbox'
}

@test "a line that Slurm refuses ends the boot with Slurm's own words" {
	run sandbox --nodes 1 --conf NoSuchKey=1 true
	assert_status 125
	assert_contains 'unrecognized key: NoSuchKey'
	run sandbox --nodes 1 --conf TaskPlugin=task/absent true
	assert_status 125
	assert_contains task/absent
}

@test "a shared folder is seen on every host, though closed and under /tmp" {
	mkdir -p "$BATS_TEST_TMPDIR/closed/shared"
	cd "$BATS_TEST_TMPDIR"
	echo text | tee closed/secret >closed/shared/file
	chmod 644 closed/shared/file
	chmod 700 closed closed/shared
	run sandbox --nodes 2 --share closed/shared srun -N2 sh -c 'ls "$0"; cat "$0/shared/file"' "$PWD/closed"
	assert_success
	assert_lines shared text shared text
}

@test "without cgroups it says so and still runs jobs" {
	run timeout 60 unshare --mount sh -c 'mount -t tmpfs empty /sys/fs/cgroup &&
		wireup-sandbox --nodes 1 srun hostname'
	assert_success
	assert_matches 'cannot make cgroups.*proctrack/linuxproc' 1
	assert_matches '^n1$' 1
}

@test "32 nodes boot and run a job" {
	run sandbox --nodes 32 srun -N32 hostname
	assert_success
	assert_lines n{1..32}
}

@test "a second sandbox runs beside the first, and the machine sees neither" {
	start_busy_sandbox
	run sandbox --nodes 2 sh -c 'squeue --noheader; srun -N2 hostname'
	assert_success
	assert_lines n1 n2
	run sh -c 'ip -brief address; ip netns list; cat /proc/mounts'
	refute_contains 10.77.254.1
	refute_contains switch
	refute_contains wireup-sandbox
}

@test "nothing is left when the command ends while a job runs" {
	start_busy_sandbox 'trap "exit 0" USR1'
	pkill -USR1 --parent "$(pgrep --parent "$front" -x nsenter)"
	wait_for_front
	assert_success
	all_is_gone
}

@test "nothing is left after Ctrl-C" {
	start_busy_sandbox
	kill -INT -- "-$front"
	wait_for_front
	assert_status 130
	all_is_gone
}

@test "nothing is left after Ctrl-C during the boot" {
	local keeper
	setsid env --default-signal wireup-sandbox --nodes 32 sleep 60 >"$out" 2>&1 3>&- &
	front=$!
	keeper=$(eventually 10 pgrep --parent "$front" --full -- --as-keeper)
	eventually 10 pgrep --parent "$keeper" -x unshare
	processes=$(descendants "$front" | paste -sd ,)
	kill -INT -- "-$front"
	wait_for_front
	assert_status 130
	mapfile -t cgroups < <(find /sys/fs/cgroup -name "wireup-sandbox.$keeper.*" -prune)
	all_is_gone
}

@test "nothing is left after SIGKILL, even of a suspended job" {
	start_busy_sandbox 'trap "scontrol suspend 1; sleep 60" USR1'
	pkill -USR1 --parent "$(pgrep --parent "$front" -x nsenter)"
	((${#cgroups[@]})) || skip "this machine allows no cgroups"
	eventually 10 grep -rqsxE --include freezer.state --include cgroup.freeze 'FROZEN|1' "${cgroups[@]}"
	kill -KILL -- "-$front"
	wait_for_front
	eventually 10 all_is_gone
}
