# proctrack/linuxproc kills every descendant of slurmstepd with the last task.
# sandbox: --nodes 2
# sandbox: --conf ProctrackType=proctrack/linuxproc

load wireup

@test "a value is fetched after its node's tasks have ended" {
	play -N2 -n2 -- pmix init 1:put=a 0:sleep=1000 0:get=a@1 finalize
	assert_quiet_success
}

@test "an abort ends the step" {
	play -N2 -n2 -- pmi1 init 1:abort=3 fence
	assert_status 3
	assert_message 'rank 1 on n2 aborted with code 3'
}
