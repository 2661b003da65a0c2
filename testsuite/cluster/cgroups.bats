# The server's place among the job's cgroups, as most sites set them up.
# sandbox: --nodes 2 --cpus 2
# sandbox: --conf TaskPlugin=task/affinity,task/cgroup --conf SelectTypeParameters=CR_Core_Memory
# sandbox: --conf JobAcctGatherType=jobacct_gather/cgroup
# sandbox: --cgroup-conf ConstrainRAMSpace=yes --cgroup-conf ConstrainSwapSpace=yes
# sandbox: --cgroup-conf ConstrainCores=yes --cgroup-conf ConstrainDevices=yes
# sandbox: --conf GresTypes=nic --file 'gres.conf:Name=nic File=/dev/full'
# sandbox: --conf 'NodeName=n[1-2] CPUs=2 Sockets=1 CoresPerSocket=2 ThreadsPerCore=1 RealMemory=1000 Gres=nic:1'
# shellcheck disable=SC2154 # cgroups.bash sets $job

load cgroups

@test "a server that outlives its tasks stays in the job's cgroups, and leaves none" { check_lingering_server; }
@test "nor does it after scancel" { check_cancelled_job; }
@test "nor do steps that overlap" { check_overlapping_steps; }
@test "the server has all the job's CPUs, and not one rank's" { check_cpus 2; }
@test "it has no other CPU" { check_cpus 1; }

@test "a server that passes the job's memory is killed, and that is named" {
	# Each value is small, and only the server would hold them all.
	run srun --mpi=wireup -N1 -n2 --mem=40 bash -c '
		[ $PMI_RANK = 1 ] || exec sleep 600
		cat <&$PMI_FD >/dev/null &
		{ echo cmd=init pmi_version=1; seq -f "cmd=put key=%.0f value=$(printf %01000d 0)" 300000; } >&$PMI_FD
		exit 3'
	assert_failure
	assert_message 'wireup-server on n1 has died: it was killed for lack of memory: give the job more with --mem$'
}

# Slurm's sleep is a whole second, so one end that takes less rules it out.
a_step_ends_within_a_second() {
	play -N1 -n1 --mem=200 -- pmi1 init fence finalize touch=done
	local took=$(($(now_ms) - $(date -r "done" +%s%3N)))
	assert_quiet_success && ((took < 1000))
}

@test "the server adds no sleep to a step's end" {
	eventually 5 a_step_ends_within_a_second
}

@test "a suspended job's lingering server still serves after the resume" {
	start_lingering_step
	scontrol suspend "$(job_id)"
	eventually 10 grep -rqsxE --include freezer.state --include cgroup.freeze 'FROZEN|1' /sys/fs/cgroup
	scontrol resume "$(job_id)"
	touch go
	finish step
	assert_quiet_success
}

@test "no server starts that cannot enter the job's cgroup" {
	start step srun --mpi=wireup -w n1 -n1 --mem=200 sh -c "
		$ACTOR pmi1 touch=ready await=go init; touch tried; until [ -e end ]; do sleep 0.1; done"
	eventually 10 test -e ready
	local folder members
	folder=$(job_folder memory "$(actor_pid n1)")
	members=${folder/\/n1\//\/}/tasks
	if [[ -e $folder/tasks ]]; then
		on_host n1 mount --bind --read-only "$members" "$members"
	else
		echo 0 >"$folder/cgroup.max.descendants"
	fi
	touch go
	eventually 10 test -e tried
	has_no_server n1
	[[ ! -e $folder/tasks ]] || on_host n1 umount "$members"
	touch end
	finish step
	assert_message "wireup-server on n1 cannot start: cannot enter the job's cgroup /sys/fs/cgroup/.*: (Read-only|Resource temp)"
	assert_logged n1 'wireup-server on n1 cannot start: cannot enter'
}

@test "the server is denied the devices that the job is" {
	play_aside step -w n1 -n1 --mem=200 -- pmi1 init touch=ready await=go finalize
	eventually 10 test -e ready
	# The server cannot be made to open a file, so a shell stands in, in its cgroup.
	run sh -c 'head -c 1 /dev/full | wc -c; echo $$ >"$0/cgroup.procs"; head -c 1 /dev/full' \
		"$(job_folder devices "$(server_pid n1)")"
	assert_lines 1 "head: cannot open '/dev/full' for reading: Operation not permitted"
	touch go
	finish step
	assert_quiet_success
}
