# PMI-1 on the wire, and PMI-2 through Slurm's libpmi2.
# sandbox: --nodes 4 --cpus 128

load wireup

MAPPING='ask=cmd=get kvsname=x key=PMI_process_mapping'

@test "PMI-1 and PMI-2 put, fence and get, back to back" {
	for protocol in pmi1 pmi2; do
		play -N4 -n9 --exclusive -m cyclic -- "$protocol" init size=849 8:sleep=300 rounds=20 absent=never finalize
		assert_quiet_success
	done
}

@test "a barrier holds every rank until the last has entered" {
	for protocol in pmi1 pmi2; do
		run srun --mpi=wireup -N4 -n8 sh -c \
			"$ACTOR $protocol init 5:sleep=500 5:touch=$protocol barrier finalize && test -e $protocol"
		assert_quiet_success
	done
}

@test "PMI-1 offers 1.2, and describes the job" {
	play -N2 -n3 -- pmi1 init '0:ask=cmd=init pmi_version=1 pmi_subversion=1' \
		'0:ask=cmd=init pmi_version=1 pmi_subversion=2' 0:ask=cmd=get_maxes \
		0:ask=cmd=get_appnum 0:ask=cmd=get_universe_size "0:$MAPPING" finalize
	assert_success
	assert_lines '0: cmd=response_to_init rc=0 pmi_version=1 pmi_subversion=2' \
		'0: cmd=response_to_init rc=0 pmi_version=1 pmi_subversion=2' \
		'0: cmd=maxes rc=0 kvsname_max=64 keylen_max=64 vallen_max=850' \
		'0: cmd=appnum rc=0 appnum=0' '0: cmd=universe_size rc=0 size=3' \
		'0: cmd=get_result rc=0 value=(vector,(0,1,2),(1,1,1))'
}

@test "PMI-1.2 barriers of overlapping groups share their members' keys" {
	play -N4 -n8 --exclusive -m cyclic -- pmi1 init put=a 0-2:fence=0-2 0-2:get=a@0-2 \
		2,3,7:fence=7,3,2 2,3,7:get=a@2,3,7 fence get=a finalize
	assert_quiet_success
}

@test "what PMI-1 does not support, it refuses at once" {
	play -n2 -- pmi1 init 0:ask=cmd=dance finalize
	assert_success
	assert_output '0: cmd=unknown_command rc=-1 msg=not_supported'
}

@test "a long regular mapping is given as a repeating one" {
	play -N2 -n256 --exclusive -m cyclic -- pmi1 init "0:$MAPPING" barrier finalize
	assert_success
	assert_output '0: cmd=get_result rc=0 value=(vector,(0,2,1))'
}

@test "a mapping that is too long for a value is not found, rather than cut" {
	RANDOM=1
	for ((rank = 0; rank < 240; rank++)); do echo n$((RANDOM % 4 + 1)); done >hosts
	SLURM_HOSTFILE=hosts play -n240 -m arbitrary -- pmi1 init "0:$MAPPING" barrier finalize
	assert_success
	assert_output '0: cmd=get_result rc=-1 msg=key_not_found'
}

@test "PMI-2 has job attributes" {
	play -N2 -n4 --exclusive -m cyclic -- pmi2 init 1:job=PMI_process_mapping 1:job=universeSize 1:job=other \
		1:appnum finalize
	assert_success
	assert_lines '1: (vector,(0,2,1),(0,2,1))' '1: 256' '1: none' '1: appnum 0'
}

@test "PMI-2 node attributes stay on their node, and can be waited for" {
	play -N2 -n4 --exclusive -m cyclic -- pmi2 init 0:sleep=300 0:set=a 2:await-node=a barrier 3:node=a \
		3:node=localRanks finalize
	assert_success
	assert_lines '2: from;0' '3: none' '3: 1,3'
}

@test "PMI-2's ring gives each rank its neighbours" {
	play -N3 -n4 --exclusive -m cyclic -- pmi2 init ring finalize
	assert_success
	assert_lines '0: place 0 of 4, left from;3, right from;1' '1: place 1 of 4, left from;0, right from;2' \
		'2: place 2 of 4, left from;1, right from;3' '3: place 3 of 4, left from;2, right from;0'
}

@test "programs that run in turn see no stale key, whichever PMI each speaks" {
	local turn="init absent=a@0-3 barrier put=a fence get=a 3:sleep=200 finalize"
	run srun --mpi=wireup -N2 -n4 --exclusive -m cyclic sh -ec \
		"$ACTOR pmi1 $turn; $ACTOR pmi2 $turn; $ACTOR pmi2 $turn; $ACTOR pmi1 $turn"
	assert_quiet_success
}

@test "a shell can speak PMI-1 itself" {
	# shellcheck disable=SC2016 # for the task's shell
	run srun --mpi=wireup -N2 -n2 bash -c '
		ask() { echo "$1" >&$PMI_FD && read -r -u $PMI_FD reply; }
		ask "cmd=init pmi_version=1 pmi_subversion=1"
		ask "cmd=put kvsname=x key=k$PMI_RANK value=two words=$PMI_RANK"
		ask cmd=barrier_in
		ask "cmd=get kvsname=x key=k$((1 - PMI_RANK))" && echo "$reply"
		ask cmd=finalize'
	assert_success
	assert_lines 'cmd=get_result rc=0 value=two words=0' 'cmd=get_result rc=0 value=two words=1'
}

@test "an abort on either wire ends the step" {
	play -N2 -n4 --exclusive -m cyclic -- pmi1 init 3:abort=7 fence
	assert_status 7
	assert_message 'rank 3 on n2 aborted with code 7: as the script says$'
	play -N2 -n4 --exclusive -m cyclic -- pmi2 init 3:abort=1 fence
	assert_status 1
	assert_message 'rank 3 on n2 aborted with code 1: as the script says$'
}
