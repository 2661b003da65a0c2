# Each job has its own /tmp and /dev/shm, and the nodes have no configuration.
# sandbox: --nodes 2
# sandbox: --conf JobContainerType=job_container/tmpfs --conf PrologFlags=Contain
# sandbox: --file job_container.conf:AutoBasePath=true --file job_container.conf:BasePath=/var/tmp/jobs
# sandbox: --conf SlurmctldParameters=enable_configless --mpi-conf WireupNodePorts=7000-7009

load site

@test "mpi.conf reaches the nodes, also after a change" {
	run on_host n1 ls /etc/slurm
	assert_output ''
	show_listeners
	assert_matches ':700[0-9]$' 2
	configure WireupNodePorts=7100-7109
	show_listeners
	assert_matches ':710[0-9]$' 2
}

@test "each protocol and wireup ping work" {
	on_host n1 touch /tmp/outside
	run srun -w n1 ls -A /tmp
	assert_output ''
	on_host n1 rm /tmp/outside
	assert_wires_up 2
}

# A job of many steps must not fill them up. The server leaves just after srun.
# shellcheck disable=SC2016 # expanded in the job
assert_step_leaves_nothing() {
	run salloc -N2 --ntasks-per-node=2 sh -c 'srun --mpi=wireup "$@" >step.out 2>&1
		for try in $(seq 50); do
			left=$(srun find /tmp /dev/shm -mindepth 1)
			[ "$left" ] || exit 0
			sleep 0.1
		done
		echo "$left"' - "$@"
	assert_quiet_success
	run cat step.out
}

@test "Open MPI leaves nothing in its job's folders" {
	use_mpi openmpi4
	assert_step_leaves_nothing "$MPI_PROGRAMS/world"
	assert_world 'n1 n1 n2 n2'
}

@test "nor does Open MPI 5, whose shared memory the server removes" {
	use_mpi openmpi5
	assert_step_leaves_nothing "$MPI_PROGRAMS/world"
	assert_world 'n1 n1 n2 n2'
}

@test "ranks see their scratch folder, and it goes even if the server is killed" {
	# shellcheck disable=SC2016 # expanded in the task
	start job salloc --quiet -N1 sh -c 'srun --mpi=wireup sh -c "$0 pmix init finalize; ls /tmp; touch running; until [ -e go ]; do sleep 0.1; done"
		until [ -z "$(srun ls /tmp)" ]; do sleep 0.1; done' "$ACTOR"
	eventually 20 test -e running
	kill -KILL "$(server_pid n1)"
	eventually 5 has_no_server n1
	touch go
	finish job
	assert_success
	assert_matches '^wireup\.[0-9]+\.0\.[0-9a-f]{8}$' 1
}
