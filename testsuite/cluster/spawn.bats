# Spawning, with ranks that speak the protocols themselves.
# sandbox: --nodes 3 --cpus 2
# sandbox: --conf MpiDefault=wireup
# shellcheck disable=SC2016 # for the children's shells

load spawn

WHERE=(run=sh run=-c 'run=echo $PMI_RANK on $SLURMD_NODENAME')

@test "children take idle CPUs first, and then share busy ones" {
	breed -n3 -- n=2 "${WHERE[@]}" spawn
	assert_children '0 on n2' '1 on n3'
	breed -n1 -- n=8 "${WHERE[@]}" spawn
	assert_children {0,1}' on n1' {2..4}' on n2' {5..7}' on n3'
}

@test "the CPUs of the job's other steps are not idle, nor those of earlier children" {
	breed -n1 -- n=3 run="$SIRE" run=await=done spawn n=2 "${WHERE[@]}" spawn touch=done
	assert_children '0 on n3' '1 on n3'
	run salloc --quiet -N3 --exclusive sh -c '
		srun -N2 -n4 -m cyclic "$0" touch=up await=over &
		until [ -e up ]; do sleep 0.02; done
		srun --overlap -N1 -n1 -w n1 "$0" n=2 "$@" spawn touch=over; wait' "$SIRE" "${WHERE[@]}"
	assert_children '0 on n3' '1 on n3'
}

@test "an srun with no allocation but its own can spawn" {
	run srun -n1 "$SIRE" n=2 "${WHERE[@]}" spawn
	assert_children '0 on n1' '1 on n1'
}

@test "a list or a file of hosts is followed" {
	printf '# ours\r\nn3 slots=2\r\n\r\nn1:1\r\n' >hosts
	breed -n1 -- n=3 host=n3,localhost "${WHERE[@]}" spawn n=3 hostfile=hosts "${WHERE[@]}" spawn
	assert_children '0 on n3' '1 on n1' '2 on n3' '0 on n3' '1 on n3' '2 on n1'
}

@test "children get the folder, path and variables that were asked for, over srun's own" {
	mkdir -m 755 work tools
	printf '#!/bin/sh\necho "${PWD##*/} $A $B $C ${D-unset} ${PATH%%%%:*} $SLURM_PROCID"\n' >tools/tell
	chmod 755 tools/tell
	A=srun B=srun D=srun breed -n1 --export=ALL,C=exported -- n=1 run=tell wdir=work path="$PWD/tools" \
		env=B=spawn env=SLURM_PROCID=7 unset=D prepend=/first spawn
	assert_children 'work srun spawn exported unset /first 0'
}

@test "what a job exports by value is on no command line of its children" {
	SLURM_EXPORT_ENV=ALL,TOKEN=hidden breed -n1 -- n=1 run=sh run=-c \
		'run=[ -z "$TOKEN" ] || touch up; until [ -e seen ]; do sleep 0.02; done' spawn >/dev/null &
	eventually 10 test -e up
	run pgrep --list-full --exact srun
	touch seen
	wait $!
	assert_contains --overlap
	refute_contains hidden
}

@test "arguments pass through no shell, and may be long" {
	local words=('$(touch made)' '; touch made' "it's \"so\"" '' '*' ':' '--mpi=none' '%t \n')
	breed -n1 -- n=1 run=printf 'run=[%s]\n' "${words[@]/#/run=}" spawn \
		n=1 run=sh run=-c 'run=echo "$*" | wc -c' run=sh pad=100000{,,,,} spawn
	assert_children '[$(touch made)]' '[; touch made]' "[it's \"so\"]" '[]' '[*]' '[:]' '[--mpi=none]' '[%t \n]' 500005
	[[ ! -e made ]]
}

@test "children know their parent, and can spawn" {
	breed -n1 -- parent n=1 run="$SIRE" run={parent,n=2,run="$SIRE",run=parent,spawn} spawn
	output=$(sed -E 's/wireup\.[0-9]+\./step /g' <<<"$output")
	assert_success
	assert_lines 'no parent' 'spawn: step '{1,2} 'step 1:0 is of step 0:0' 'step 2:'{0,1}' is of step 1:0'
}

@test "what cannot be spawned is an error for the caller, which goes on" {
	touch plain
	breed -n1 -- n=2 run=./absent spawn n=1 run=./plain spawn n=1 run=true wdir=/absent spawn \
		n=1 run=true host=n9 spawn n=1000000 run=true spawn n=0 run=true spawn \
		n=1 run=true pad=1100000 spawn n=1 run=true require=pmix.timeout spawn n=1 run=echo run=last spawn
	assert_success
	assert_matches '^spawn: .*LAUNCH' 3
	assert_matches '^spawn: .*MAP' 2
	assert_matches '^spawn: .*BAD.PARAM' 2
	assert_matches '^spawn: .*NOT.SUPPORTED' 1
	assert_matches '^last$' 1
	assert_matches '^wireup: rank 0 on n1 cannot spawn ./absent: rank . on n. cannot run ./absent: No such file' 1
	assert_contains 'cannot run ./plain: Permission denied'
	assert_contains 'cannot spawn true: rank 0 on n1 cannot enter /absent: No such file'
	assert_contains 'the host n9 is not a node of the job'
	assert_contains "it asks for 1000000 ranks, and the job's CPUs take at most 96"
	assert_contains 'each program needs at least one rank'
}

@test "a program need only be on the children's node" {
	on_host --user alice n2 cp /bin/echo /tmp/only-here
	breed -n1 -- n=1 host=n2 run=/tmp/only-here run=found spawn n=2 host=n2,n3 run=/tmp/only-here run=-n spawn
	on_host n2 rm /tmp/only-here
	assert_success
	assert_matches '^found$' 1
	assert_message '.* rank 1 on n3 cannot run /tmp/only-here: No such file'
}

@test "srun waits for children that outlast their parent, and has their output and exit code" {
	breed -n1 --label --output=out -- n=1 run=sh run=-c 'run=sleep 0.3; echo late; exit 3' spawn
	assert_status 3
	run cat out
	assert_matches '^0: (spawn: wireup.*|late)$' 2
}

@test "a child's abort ends its parents and its siblings" {
	breed -n2 -- n=1 run=sleep run=600 spawn n=1 run="$SIRE" run=await=go run=abort=7 spawn touch=go await=never
	assert_status 7
	assert_message 'in the spawned step [0-9.]+, rank 0 on n. aborted with code 7$'
}

@test "a parent's abort ends its children and theirs, also where its step goes on" {
	local family=(n=2 run="$SIRE" run={n=1,run=sleep,run=600,spawn,touch=up,await=never} spawn await=up abort=5)
	breed -n2 -- "${family[@]}"
	assert_status 5
	assert_message 'rank . on n1 aborted with code 5$'
	rm up
	run salloc --quiet -N3 --exclusive srun -N1 -n1 sh -c '"$@"; echo on' sh "$SIRE" "${family[@]}"
	assert_success
	assert_matches '^on$' 1
}

@test "a parent that survives failures survives its child's death, and not its abort" {
	start family salloc --quiet -N3 srun -N1 -n1 --export=ALL,WIREUP_ON_FAILURE=notify \
		"$SIRE" n=1 run="$ACTOR" run={pmix,init,kill=9} spawn \
		await=told n=1 run="$SIRE" run=abort=7 spawn await=never
	eventually 10 grep -q 'all ranks were killed by signal 9' family.out
	touch told
	finish family
	assert_status 7
}

@test "no child is left when its parent's step is cancelled, or its srun is killed or interrupted" {
	local job
	start salloc salloc --quiet -N3 --exclusive sh -c 'until [ -e over ]; do sleep 0.05; done'
	eventually 10 has_job
	job=$(job_id)
	start_family "$job" await=never
	scancel "$job.0"
	finish family
	eventually 5 has_no_steps
	start_family "$job" await=never
	signal family KILL
	finish family
	eventually 5 has_no_steps
	start_family "$job"
	eventually 5 has_steps 1
	signal family INT
	finish family
	eventually 5 has_no_steps
	touch over
	finish salloc
}

@test "cancelling a child's step ends its parents" {
	start family salloc --quiet -N3 --exclusive srun -N1 -n1 "$SIRE" n=2 run="$SIRE" run=touch=up run=await=never spawn \
		touch=born await=never
	eventually 10 test -e up -a -e born
	scancel "$(job_id).1"
	finish family
	assert_failure
	assert_message 'in the spawned step [0-9]+\.1, '
}

@test "PMI-1 spawns several programs as one step, with keys put for them" {
	local first=(mcmd=spawn nprocs=1 "execname=$ACTOR" totspawns=2 spawnssofar=1 arg1=pmi1 arg2=init
		'arg3=ask=cmd=get kvsname=x key=K' arg4=ask=cmd=get_appnum arg5=finalize argcnt=5
		preput_num=1 preput_key_0=K preput_val_0=V info_num=0 endcmd)
	local second=(mcmd=spawn nprocs=1 execname=sh totspawns=2 spawnssofar=2 argcnt=2 arg1=-c
		'arg2=echo $PMI_RANK/$PMI_SIZE  $PMI_SPAWNED' 'echo $SLURMD_NODENAME'
		info_num=1 info_key_0=host info_val_0=n3 endcmd)
	run salloc --quiet -N3 --exclusive srun -N1 -n1 "$ACTOR" pmi1 init \
		"ask=$(printf '%s\n' "${first[@]}" "${second[@]}")" ask=cmd=get_universe_size finalize
	assert_success
	assert_lines '0: cmd=spawn_result rc=0' '0: cmd=universe_size rc=0 size=6' '0: cmd=get_result rc=0 value=V' \
		'0: cmd=appnum rc=0 appnum=0' '1/2 1' n3
}

@test "PMI-1 publishes, looks up and unpublishes across nodes" {
	local lookup='1:ask=cmd=lookup_name service=s'
	play -N2 -- pmi1 init "$lookup" barrier '0:ask=cmd=publish_name service=s port='{p,q} barrier "$lookup" barrier \
		'0:ask=cmd=unpublish_name service='{s,s,} barrier "$lookup" finalize
	assert_success
	assert_lines '1: cmd=lookup_result '{'rc=0 port=p','rc=-1 msg=service_not_found'{,}} \
		'0: cmd=publish_result '{rc=0,'rc=-1 msg=service_already_published'} \
		'0: cmd=unpublish_result '{rc=0,'rc=-1 msg=service_'{not_found,missing}}
}

@test "in a heterogeneous job, children run in the caller's component" {
	run salloc --quiet -N1 : -N2 srun --het-group=1 -N1 -n1 "$SIRE" n=1 "${WHERE[@]}" spawn
	assert_children '0 on n3'
}

@test "a step that a child starts with srun is an ordinary one" {
	breed -n1 -- n=1 run=srun run={--overlap,-N1,-n1,"$SIRE",parent} spawn
	assert_children 'no parent'
}
