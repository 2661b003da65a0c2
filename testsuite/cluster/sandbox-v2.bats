# The sandbox, called from the places that people have under cgroup v2.
# sandbox: none

load harness/assert

setup() {
	[[ -e /sys/fs/cgroup/cgroup.controllers && -d /run/systemd/system ]] ||
		skip "this takes systemd and cgroup v2: see ./dev guest"
	unit=sandbox-test-$$-$BATS_TEST_NUMBER
}

# in_scope COMMAND...: as in a login session, which has few controllers and holds processes.
in_scope() {
	timeout --verbose --kill-after 10 $((60 * ${SLOWDOWN:-1})) \
		systemd-run --quiet --scope --unit "$unit" --slice user.slice "$@" 3>&-
}

# It prints its CPUs and its memory limit.
readonly limited_job=(wireup-sandbox --nodes 1 --conf TaskPlugin=task/cgroup
	--conf SelectTypeParameters=CR_Core_Memory --cgroup-conf ConstrainRAMSpace=yes
	--cgroup-conf ConstrainCores=yes srun --mem 100 sh -c
	'nproc; cat "/sys/fs/cgroup$(sed "s/^0:://; s,/step_.*,," /proc/self/cgroup)/memory.max"')

list_sandboxes() {
	find /sys/fs/cgroup -name 'wireup-sandbox*' -prune 2>/dev/null || true
}

sandboxes_are() {
	[[ $(list_sandboxes) == "$1" ]]
}

# check_limits COMMAND...: which runs its arguments.
check_limits() {
	local before
	before=$(list_sandboxes)
	run in_scope "$@" "${limited_job[@]}"
	assert_success
	assert_lines 1 $((100 << 20))
	eventually 5 sandboxes_are "$before"
}

@test "from a session's cgroup, jobs get their limits, and no cgroup is left" {
	check_limits env
}

@test "and so where no systemd answers" {
	check_limits unshare --mount sh -c 'mount -t tmpfs empty /run/systemd && exec "$@"' -
}

@test "in a container whose top cgroup holds processes, it says so and still runs jobs" {
	run in_scope --property Delegate=yes unshare --mount --cgroup sh -ec '
		mount -t tmpfs empty /run/systemd
		umount /sys/fs/cgroup
		mount -t cgroup2 cgroup2 /sys/fs/cgroup
		wireup-sandbox --nodes 1 srun --mpi=wireup hostname
		find /sys/fs/cgroup -mindepth 1 -type d'
	assert_success
	assert_lines n1 "wireup-sandbox: /sys/fs/cgroup cannot hand down the cpuset, cpu and memory controllers, so Slurm can set no limits"
}
