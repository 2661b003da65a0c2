# What the tests of the server's place share. They hold under cgroup v1 and v2.
# shellcheck disable=SC2154 # the harness and bats set them

load wireup

teardown() {
	cluster_teardown || return
	assert_equal "$(sinfo --noheader --format '%t %E')" 'idle none'
}

# The job's part of each cgroup that Slurm has put that task in.
job_cgroups_of() {
	sed -n 's,/step_.*,,p' "/proc/$1/cgroup"
}

# job_folder CONTROLLER PID: that process's cgroup, cut off at the job's.
job_folder() {
	local line
	line=$(grep -E "^[0-9]+:$1:" "/proc/$2/cgroup" || grep '^0::' "/proc/$2/cgroup")
	[[ $line == 0::* ]] && line=${line#0::} || line=/$1${line#*:*:}
	echo "/sys/fs/cgroup${line%/step_*}"
}

actor_pid() {
	pid_on "$1" "^$ACTOR "
}

cpus_of() {
	awk '/^Cpus_allowed_list/ { print $2 }' /proc/"$1"/task/*/status | sort -u
}

# Sets $job to a new allocation.
allocate() {
	salloc --no-shell "$@"
	job=$(job_id)
}

# Leaves a step in which n2's rank has exited, and n1's has yet to ask for its value.
start_lingering_step() {
	play_aside step -N2 -n2 --mem=200 -- pmix init put=a barrier 1:touch=ready 1:await=leave \
		1:finalize 1:exit=0 await=go get=a@1 finalize
	eventually 10 test -e ready
	job_cgroups_of "$(actor_pid n2)" >cgroups
	touch leave
	eventually 10 has_no_actor n2
}

has_no_actor() {
	! actor_pid "$1" >/dev/null
}

check_lingering_server() {
	start_lingering_step
	sleep 0.5
	[[ -s cgroups ]]
	assert_equal "$(sed -E 's,/wireup_[0-9]+$,,' "/proc/$(server_pid n2)/cgroup" | grep -xFf cgroups)" "$(<cgroups)"
	touch go
	finish step
	assert_quiet_success
	run grep error "$WIREUP_SANDBOX/hosts/n2/slurmd.log"
	refute_contains cgroup
}

check_cancelled_job() {
	start_lingering_step
	scancel "$(job_id)"
	finish step
	assert_failure
	refute_contains wireup:
}

# Steps start while others end, and remove the job's folders.
check_overlapping_steps() {
	local i
	allocate -N1 --mem=400
	for i in 1 2 3; do
		LIMIT=$((60 * ${SLOWDOWN:-1})) start "steps$i" bash -ec "for _ in 1 2 3; do
			srun --jobid $job --overlap --mpi=wireup $ACTOR pmi1 init fence finalize; done"
	done
	for i in 1 2 3; do
		finish "steps$i"
		assert_quiet_success
	done
	eventually 5 has_no_leaf
	scancel "$job"
}

has_no_leaf() {
	[[ ! $(find /sys/fs/cgroup -name 'wireup_*' 2>/dev/null) ]] && has_no_server n1
}

# check_cpus COUNT: in a job of that many CPUs, whose one rank has one of them.
check_cpus() {
	(($(nproc) > 1)) || skip "this machine has one CPU"
	local expected
	allocate -w n1 -n1 -c "$1" --mem=200
	# shellcheck disable=SC2016 # awk's
	expected=$(srun --jobid "$job" -c "$1" --mpi=none awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)
	play_aside step --jobid "$job" -n1 -c1 --exact --cpu-bind=cores -- pmix init touch=ready await=go finalize
	eventually 10 test -e ready
	[[ $(cpus_of "$(actor_pid n1)") =~ ^[0-9]+$ ]]
	assert_equal "$(cpus_of "$(server_pid n1)")" "$expected"
	(($1 == 1)) || [[ $expected == *[-,]* ]]
	touch go
	finish step
	assert_quiet_success
	scancel "$job"
}
