# The sandbox as a cluster, and the harness's own checks.
# sandbox: --nodes 2
# sandbox: --conf SrunPortRange=
# sandbox: --conf TaskPlugin=task/cgroup --conf SelectTypeParameters=CR_Core_Memory --conf DefMemPerCPU=100
# sandbox: --cgroup-conf ConstrainRAMSpace=yes --cgroup-conf ConstrainSwapSpace=yes --cgroup-conf ConstrainCores=yes

load harness/cluster

# Slurmctld's word comes before the nodes have acted.
frozen_nodes_are() {
	local frozen
	frozen=$(grep -rlsxE --include freezer.state --include cgroup.freeze 'FROZEN|1' /sys/fs/cgroup |
		grep -oE '/n[0-9]+/' | sort -u | wc -l)
	((frozen == $1))
}

has_lines() {
	(($(wc -l <"$1") == $2))
} 2>/dev/null

@test "each host has its own namespaces, interface and scratch folders" {
	local host kind
	for kind in net uts ipc pid mnt cgroup; do
		run sort -u <(for host in login n1 n2; do on_host $host readlink /proc/self/ns/$kind; done)
		assert_matches "^$kind:" 3
	done
	run on_host n2 sh -c 'ls /sys/class/net; hostname -I; ip route show default'
	assert_lines eth0 lo '10.77.0.2 '
	on_host n1 touch /tmp/mine /dev/shm/mine
	run on_host n2 find /tmp /dev/shm -name mine
	assert_output ''
	on_host n1 rm /tmp/mine /dev/shm/mine
}

@test "exec runs as root or a user, and refuses an unknown host" {
	run on_host n1 id -un
	assert_output root
	run on_host --user bob n2 sh -c 'echo "$(id -un) $(hostname)"; exit 3'
	assert_status 3
	assert_output 'bob n2'
	run on_host n3 true
	assert_status 125
	assert_contains "no host 'n3'"
}

@test "steps are tracked by cgroup, and logged on their node" {
	AS_USER=bob run srun -N2 cat /proc/self/cgroup
	assert_success
	assert_matches '^([0-9]+:freezer|0:):.*/job_[0-9]+/step_0' 2
	run slurmd_log n2
	assert_contains 'UID:61002'
}

@test "task/cgroup limits memory and CPUs" {
	run srun nproc
	assert_output 1
	run srun --mem 30 sh -c 'head -c 200M /dev/zero | tail'
	assert_failure
	assert_contains 'Out Of Memory'
}

@test "sbatch, salloc and heterogeneous steps run" {
	sbatch -N2 --output batch.out --wrap 'srun hostname'
	eventually 10 has_lines batch.out 2
	run cat batch.out
	assert_lines n1 n2
	run salloc -N2 srun -n1 echo a : -n1 echo b
	assert_success
	assert_lines a b
	run srun --quiet -n1 echo a : -n1 echo b
	assert_success
	assert_lines a b
}

@test "jobs that follow each other never queue" {
	for _ in {1..10}; do
		run srun -N2 --exclusive true
		assert_success
		assert_output ''
	done
}

@test "a job can be suspended, resumed and signalled" {
	start job srun -N2 sh -c 'echo running; exec sleep 60'
	eventually 10 has_lines job.out 2
	scontrol suspend "$(squeue --noheader --format %i)"
	eventually 10 frozen_nodes_are 2
	scontrol resume "$(squeue --noheader --format %i)"
	eventually 10 frozen_nodes_are 0
	signal job USR1
	finish job
	assert_status $((128 + $(kill -l USR1)))
}

@test "the harness does not take a time limit for an expected failure" {
	LIMIT=0.2 run as_user sleep 10
	run assert_failure
	assert_equal "$status" 1
	assert_contains 'ran into its time limit'
}

@test "the harness finds a leftover job, process, socket, file and cgroup" {
	start job srun -w n2 sh -c 'touch /dev/shm/stray; echo running; exec sleep 60'
	eventually 10 has_lines job.out 1
	LEFTOVER_SECONDS=0 run assert_nothing_left
	assert_status 1
	assert_matches '^job [0-9]+ RUNNING$' 1
	assert_matches '^process .* alice +sleep 60$' 1
	assert_matches '^socket n2 /var/spool/slurmd/n2_' 1
	assert_matches '^file .*/n2/root/dev/shm/stray$' 1
	assert_matches '^cgroup .*/n2/.*/step_0$'
	scancel --user alice
	finish job
	on_host n2 rm /dev/shm/stray
}

@test "a test that passes but leaves a file fails in its teardown" {
	printf '%s\n' "load '$TOP/testsuite/cluster/harness/cluster'" \
		'@test leaks { on_host n1 touch /tmp/stray; }' >leaky.bats
	LEFTOVER_SECONDS=0 run timeout 30 bats --tap leaky.bats
	on_host n1 rm /tmp/stray
	assert_status 1
	assert_contains 'not ok 1 leaks'
	assert_contains /n1/root/tmp/stray
}
