# PMIx, through libpmix's own client.
# sandbox: --nodes 4

load wireup

@test "a rank finds the job, application, node and rank keys" {
	printf '%s\n' "0-1 $ACTOR pmix init finalize" "2-4 $ACTOR pmix init 3:keys finalize" >programs
	run srun --mpi=wireup -N2 -n5 --exclusive -m cyclic --multi-prog programs
	assert_success
	local job
	job=$(sed -n 's/^3: job pmix.jobid=\([0-9]*\).0$/\1/p' <<<"$output")
	output=$(sed -E "s/^3: //; s|(/tmp/wireup.$job.0)\.[^/]*/1|\1|; s/(locstr=)(SK.*|.null.)/\1SK/" <<<"$output")
	assert_lines "job pmix.jobid=$job.0" "job pmix.nspace=wireup.$job.0" \
		"job pmix.srv.nspace=wireup.$job.0.servers" 'job pmix.srv.rank=1' \
		'job pmix.univ.size=16' 'job pmix.job.size=5' 'job pmix.max.size=5' 'job pmix.job.napps=2' \
		'job pmix.num.nodes=2' 'job pmix.nlist=n1,n2' \
		"job pmix.tmpdir=/tmp/wireup.$job.0" "job pmix.nsdir=/tmp/wireup.$job.0" \
		'app pmix.app.size=3' 'app pmix.aldr=2' "app pmix.wdir=$PWD" \
		"app pmix.app.argv=$ACTOR pmix init 3:keys finalize" \
		'node pmix.local.size=2' 'node pmix.node.size=2' 'node pmix.lldr=1' \
		'node pmix.lpeers=1,3' 'node pmix.lprocs=1,3' \
		'own pmix.appnum=1' 'own pmix.apprank=1' 'own pmix.grank=3' 'own pmix.lrank=1' \
		'own pmix.nrank=1' 'own pmix.nodeid=1' 'own pmix.hname=n2' 'own pmix.reinc=0' \
		'own pmix.spawned=false' "own pmix.pdir=/tmp/wireup.$job.0/3" 'own pmix.pkgrank=1' \
		'own pmix.locstr=SK' \
		'next pmix.appnum=1' 'next pmix.apprank=2' 'next pmix.grank=4' 'next pmix.lrank=2' \
		'next pmix.nrank=2' 'next pmix.nodeid=0' 'next pmix.hname=n1'
}

@test "fences with data, back to back, with a slow node" {
	play -N4 -n9 -- pmix init 8:sleep=300 rounds=30 finalize
	assert_quiet_success
}

@test "a fence holds every rank until the last has entered" {
	run srun --mpi=wireup -N4 -n8 sh -c \
		"$ACTOR pmix init 5:sleep=500 5:touch=last barrier finalize && test -e last"
	assert_quiet_success
}

@test "an exchange far larger than a link's window" {
	play -N4 -n8 -- pmix init size=3000000 put=big fence get=big finalize
	assert_quiet_success
}

@test "a fence that does not block" {
	play -N4 -n8 -- pmix init put=a 1-7:await=started start 0:touch=started wait get=a finalize
	assert_quiet_success
}

@test "overlapping subsets fence at once" {
	play -N4 -n8 --exclusive -m cyclic -- pmix init put=a \
		0-2,5:start=0-2,5 2,3,5-7:start=7,6,5,3,2 1,4,7:start=1,4,7 start wait get=a finalize
	assert_quiet_success
}

@test "a subset fences after the other nodes have exited" {
	printf '%s\n' '0 true' "1 $ACTOR pmix init finalize" \
		"* $ACTOR pmix init sleep=1000 put=a fence=2,3 get=a@2,3 barrier=2,3 finalize" >programs
	run srun --mpi=wireup -N4 -n4 --multi-prog programs
	assert_quiet_success
}

@test "values are fetched on demand, without a fence" {
	play -N4 -n8 --exclusive -m cyclic -- pmix init 5:sleep=500 put=a get=a barrier finalize
	assert_quiet_success
}

@test "values of every type and scope are got as they were put" {
	run srun --mpi=wireup -N2 --ntasks-per-node 2 "$PROGRAMS/values" types scopes newer
	assert_quiet_success
}

@test "a value that is put again is seen after a fence that collects nothing" {
	run srun --mpi=wireup -N2 --ntasks-per-node 2 "$PROGRAMS/values" rewrites
	assert_quiet_success
}

@test "a get waits for a key of a later commit" {
	play -N2 -n2 -- pmix init put=first get=first 1:sleep=1000 put=second get=second \
		put=third barrier get=third barrier finalize
	assert_quiet_success
}

@test "a value is fetched after its rank and its node's other ranks have exited" {
	play_aside step -N2 -n2 -- pmix init size=2000000 1:put=a 1:finalize 1:pid=left 1:exit=0 \
		await=go get=a@1 '?get=never@1' finalize
	eventually 10 test -e left
	eventually 10 eval '! pid_on n2 actor'
	sleep 1.5
	touch go
	finish step
	assert_success
	assert_output '0: get: NOT-FOUND'
}

@test "a key that never comes is not waited for forever" {
	play -N2 -n3 -- pmix init 0:put=a '0:?get=never@1' '2:?get=never@0' barrier finalize
	assert_success
	assert_lines '0: get: NOT-FOUND' '2: get: NOT-FOUND'
}

@test "PMIX_TIMEOUT ends a fence and a get, and the fence can be tried again" {
	play -N2 -n2 -- pmix init 1:await=gave-up 0:timeout=1 '0:?fence' '0:?get=a@1' 0:timeout=0 \
		0:touch=gave-up 1:sleep=300 fence put=a fence get=a finalize
	assert_success
	assert_lines '0: fence: TIMEOUT' '0: get: TIMEOUT'
}

@test "a fence that others complete between two attempts still pairs up" {
	play -N2 -n2 -- pmix init put=a 1:await=gave-up 0:timeout=1 '0:?fence' 0:timeout=0 0:touch=gave-up \
		0:await=passed fence 1:touch=passed get=a salt=b put=b fence get=b finalize
	assert_success
	assert_output '0: fence: TIMEOUT'
}

@test "PMIX_TIMEOUT counts from a node's first entry" {
	play -N2 --ntasks-per-node 2 -- pmix init barrier timeout=3 0:touch=now 1:sleep=2500 '0,1:?fence' \
		0:touch=gave-up await=gave-up finalize
	assert_matches '^[01]: fence: TIMEOUT$' 2
	(($(date -r gave-up +%s%3N) - $(date -r now +%s%3N) < 4500))
}

@test "a fence that fails does so for every rank of a node" {
	play -N2 --ntasks-per-node 3 -- pmix init barrier timeout=1 '0-4:?barrier' 0:touch=gave-up await=gave-up finalize
	assert_success
	assert_matches '^[0-4]: barrier: TIMEOUT$' 5
}

@test "a value of 40 MB is put and fetched, near and far" {
	play -N2 -n3 -- pmix init size=40000000 0:put=big barrier get=big@0 barrier finalize
	assert_quiet_success
}

@test "a rank's child that leaves PMIx during a neighbour's fence disturbs nothing" {
	run srun --mpi=wireup -N2 --ntasks-per-node 2 sh -c "
		[ \$PMI_RANK != 0 ] || $ACTOR pmix await=ready init sleep=300 finalize touch=left &
		exec $ACTOR pmix init barrier 0:touch=ready 0:await=left 0:sleep=200 fence finalize"
	assert_quiet_success
}

@test "programs that run in turn see no stale key" {
	run srun --mpi=wireup -N2 -n4 --exclusive -m cyclic sh -ec "
		$ACTOR pmix init salt=one put=a put=old fence get=a 3:sleep=500 finalize
		$ACTOR pmix init salt=two 1:sleep=300 put=a get=a fence timeout=1 absent=old@0,1 barrier finalize"
	assert_quiet_success
}

@test "each program in turn gets a folder of its own" {
	run srun --mpi=wireup -n1 bash -ec "for turn in 1 2; do
		$ACTOR pmix init keys finalize | sed -n 's/^0: job pmix.tmpdir=//p'; ls -d /tmp/wireup.*/*; done"
	assert_success
	assert_equal "${lines[1]} ${lines[3]}" "${lines[0]} ${lines[2]}"
	[[ ${lines[0]} != "${lines[2]}" ]]
}

@test "a slow rank still fetches what a fast one put in an earlier program" {
	run srun --mpi=wireup -N2 -n2 sh -ec "
		$ACTOR pmix init salt=one put=a 0:await=second 0:get=a finalize
		$ACTOR pmix init salt=two put=a 1:touch=second get=a fence finalize"
	assert_quiet_success
}

@test "a process can init again after finalize" {
	play -N2 -n4 -- pmix init rounds=1 finalize salt=again init rounds=1 finalize
	assert_quiet_success
}

@test "PMIx_Abort ends the step with its code" {
	play -N2 -n4 --exclusive -m cyclic -- pmix init 3:abort=7 fence
	assert_status 7
	assert_message 'rank 3 on n2 aborted with code 7: as the script says$'
}
