# What newer Slurm releases add: a job's own step manager, and srun's options.
# sandbox: --nodes 2
# sandbox: --conf MpiDefault=wireup
# sandbox: --conf PrologFlags=Contain
# sandbox: --conf SlurmctldParameters=enable_stepmgr
# sandbox: --conf JobAcctGatherType=jobacct_gather/cgroup
# shellcheck disable=SC2016 # the tasks' shells expand these

load wireup

# run_async SRUN_ARGUMENT...: $output is srun's and the step's, once it has ended.
run_async() {
	run salloc -N2 -n2 sh -ec 'srun --quiet --async --output=async.out --open-mode=append "$@"
		until test -s async.out; do sleep 0.1; done
		while scontrol show step "$SLURM_JOB_ID.0" 2>&1 | grep -q State=; do sleep 0.1; done
		cat async.out' - "$@"
}

@test "steps run and fail under a step manager" {
	need_slurm 24.05
	run salloc -N2 -n4 srun "$ACTOR" pmix init rounds=2 finalize
	assert_quiet_success
	run salloc -N2 -n4 srun "$ACTOR" pmi1 init fence 3:exit=7 fence finalize
	assert_status 7
	assert_message 'rank 3 on n2 exited with code 7 before it finalized'
}

@test "wireup status finds a step manager's step" {
	need_slurm 24.05
	start job salloc --quiet -N2 -n2 srun "$ACTOR" pmix init fence 0:touch=running await=go finalize
	eventually 10 test -e running
	run as_user wireup status
	assert_success
	assert_contains 'connected: ranks 0-1 on n[1-2]'
	touch go
	finish job
	assert_quiet_success
}

# Later releases of 26.05 refuse every MPI plugin by themselves.
@test "srun --async says why it starts no MPI program" {
	need_slurm 26.05
	run_async -N2 "$ACTOR" pmix init say=alone finalize
	assert_matches "wireup: MPI cannot start under srun --async|--async does not support MPI type 'wireup'" 1
	refute_contains alone
}

@test "srun --async runs other programs, with --mpi=none" {
	need_slurm 26.05
	run_async -N2 --mpi=none hostname
	assert_success
	assert_matches '^n[12]$' 2
}

@test "with --wait-for-children, a rank may outlast the script that started it" {
	need_slurm 25.05
	[[ -e /sys/fs/cgroup/cgroup.controllers ]] || skip "--wait-for-children needs cgroup v2"
	local protocol
	for protocol in "${PROTOCOLS[@]}"; do
		run srun -N2 -n2 --wait-for-children sh -c '"$@" &' - \
			"$ACTOR" "$protocol" sleep=500 init rounds=2 finalize say=done
		assert_success
		assert_lines '0: done' '1: done'
	done
}
