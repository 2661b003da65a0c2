# Names, connects, fences and gets, within a step and between the steps of a job.
# sandbox: --nodes 3
# mostly waits
# shellcheck disable=SC2154 # open_job sets $job

load connect

@test "names are published, found, refused twice and withdrawn within a step" {
	open_job 2
	envoy a n1,n2 2 0:lookup=k 0:publish=k,v 0:publish=n,#7 barrier 1:publish=k,w 1:lookup=k+x+n,custom \
		1:unpublish=k 1:publish=k,w,custom barrier 0:unpublish=k 0:lookup=k+n 0:unpublish 0:lookup=n
	finish a
	assert_success
	assert_equal "$(grep ^0 a.out | paste -sd,)" \
		'0 lookup not-found,0 publish ok,0 publish ok,0 unpublish ok,0 lookup ok - #7,0 unpublish ok,0 lookup not-found'
	assert_equal "$(grep ^1 a.out | paste -sd,)" \
		'1 publish duplicate,1 lookup ok v - #7,1 unpublish not-found,1 publish unsupported'
}

@test "a lookup waits for a step that starts later, or times out" {
	open_job 2
	envoy a n1 1 lookup=k,wait,timeout lookup=k+never,wait1 lookup=k+late,wait touch=over
	eventually 10 has_printed a timeout
	envoy b n2 1 publish=k,v publish=late,w await=over
	assert_step a '0 lookup timeout' '0 lookup ok v -' '0 lookup ok v w'
	assert_step b '0 publish ok' '0 publish ok'
}

@test "ranges, duplicates and single reads hold between steps, and names end with their step" {
	open_job 2
	envoy a n1 1 publish=j,1 publish=s,2,step publish=h,3,host publish=o,4,once publish=l,5,lasting \
		touch=ready await=seen
	envoy b n1,n2 2 await=ready 0:lookup=j+s+h+o barrier 1:lookup=j+s+h+o 1:publish=j,6 1:publish=s,7,step \
		1:touch=seen await=ended 0:lookup=j+l 0:publish=j,8 0:publish=l,9 0:lookup=j+l
	finish a
	assert_success
	touch ended
	assert_step b '0 lookup ok 1 - 3 4' '1 lookup ok 1 - - -' '1 publish duplicate' '1 publish ok' \
		'0 lookup ok - 5' '0 publish ok' '0 publish ok' '0 lookup ok 8 9'
}

@test "a parent and its child share names, and the child's lasting one outlives it" {
	open_job 2
	step a n1 1 sh -c "$PROGRAMS/sire n=1 host=n2 run=$PROGRAMS/envoy run=publish=c,child,lasting \
		run=lookup=p,wait spawn >/dev/null && exec $PROGRAMS/envoy publish=p,parent await=over lookup=c"
	eventually 10 has_printed a 'lookup ok parent'
	eventually 10 runs_steps 1
	touch over
	assert_step a '0 publish ok' '0 publish ok' '0 lookup ok parent' '0 lookup ok child'
}

@test "another job sees no name and reaches no rank, whoever owns it" {
	open_job 1
	envoy a n1 1 put=x,secret publish=k,v,global touch=ready await=over
	local first=$job user
	for user in bob alice; do
		AS_USER=$user open_job 2
		AS_USER=$user envoy b n2 1 await=ready lookup=k,global publish=k,w,global \
			other="wireup.$first.0" get=0,x connect
		assert_step b '0 lookup not-found' '0 publish ok' '0 get not-found' '0 connect unreachable'
		AS_USER=$user scancel "$job"
	done
	touch over
	assert_step a '0 publish ok'
}

@test "two steps connect, read each other's keys, fence and disconnect" {
	open_job 3
	local play=(connect 'get=all,pmix.job.size' 'get=all,pmix.num.nodes' 'get=1,x' 'get=9,x' fence disconnect)
	envoy a n1,n2 3 put=x,a 0:publish=a,1 meet=b "${play[@]}"
	envoy b n2,n3 2 put=x,b 0:publish=b,1 meet=a "${play[@]}"
	assert_step a '0 publish ok' {0..2}' '{{connect,fence,disconnect}' ok','get ok '{'#2','#2',b1},'get not-found'}
	assert_step b '0 publish ok' {0..1}' '{{connect,fence,disconnect}' ok','get ok '{'#3','#2',a1},'get not-found'}
}

@test "what a fence has collected outlasts the other step, and is not taken for this one's" {
	open_job 2
	envoy a n1,n2 2 put=x,a 0:publish=a,1 meet=b fence=collect put=y,a fence=collect await=ended \
		get=0,x get=1,y get=1,never meet=a get=0,x get=1,y
	envoy b n1,n2 2 put=x,b 0:publish=b,1 meet=a fence=collect put=y,b fence=collect
	assert_step b '0 publish ok' {0,0,1,1}' fence ok'
	touch ended
	assert_step a '0 publish ok' {0,0,1,1}' fence ok' {0,1}' get '{'ok '{b0,b1,a0,a1},unreachable}
}

@test "a fence with another step, too, shows that a value has been put again" {
	open_job 2
	envoy a n1,n2 2 put=x,old 0:publish=a,1 meet=a fence=collect put=x,new meet=b fence meet=a 0:get=1,x barrier
	envoy b n1,n2 2 0:publish=b,1 meet=a fence
	assert_step b '0 publish ok' {0,1}' fence ok'
	assert_step a '0 publish ok' {0,0,1,1}' fence ok' '0 get ok new1'
}

@test "a get needs no connect, and waits for the key" {
	open_job 2
	envoy a n1 1 publish=a,1 await=asked put=x,a await=over
	envoy b n2 1 meet=a get=0,x,timeout touch=asked get=0,x get=all,pmix.job.size touch=over
	assert_step b '0 get ok #1' '0 get timeout' '0 get ok a0'
	assert_step a '0 publish ok'
}

@test "a step that does not exist, or runs without wireup, gives an error" {
	open_job 2
	start plain srun --mpi=none --jobid "$job" --overlap -N1 -n1 sh -c 'touch ready; sleep 60'
	eventually 10 test -e ready
	envoy a n1 1 lookup=k other="wireup.$job.0" connect get=0,x other="wireup.$job.9" get=0,x get=0,x fence
	finish a
	assert_success
	assert_lines '0 lookup not-found' '0 connect unreachable' '0 fence unreachable' \
		'0 get not-found' '0 get not-found' '0 get not-found'
	scancel "$job.0"
	finish plain
}

@test "a connect times out, and can be tried again" {
	open_job 2
	envoy a n1 1 publish=a,1 meet=b connect=timeout touch=late connect disconnect
	envoy b n2 1 publish=b,1 meet=a await=late connect disconnect
	assert_step a '0 publish ok' '0 connect timeout' '0 connect ok' '0 disconnect ok'
	assert_step b '0 publish ok' '0 connect ok' '0 disconnect ok'
}

@test "neighbours that differ on a connect's timeout get the first one's" {
	open_job 2
	envoy a n1 2 0:publish=a,1 meet=b 0:touch=first 0:connect 1:await=second 1:connect=timeout disconnect
	envoy b n2 1 publish=b,1 meet=a await=late connect disconnect
	eventually 10 test -e first
	sleep "${SLOWDOWN:-1}"
	touch second
	sleep 1.5
	touch late
	assert_step a '0 publish ok' {0,1}' '{connect,disconnect}' ok'
	assert_step b '0 '{publish,connect,disconnect}' ok'
}

@test "a rank that has left fails the other step's collectives" {
	open_job 3
	envoy a n1,n2 3 0:publish=a,1 meet=b connect fence barrier 0:touch=over
	envoy b n2,n3 2 0:publish=b,1 meet=a 1:finalize await=over
	finish a
	assert_success
	assert_matches '^[0-2] (connect|fence) unreachable$' 6
	assert_matches '^wireup: a collective with another step has failed: in step [0-9.]+, rank 1 on n3 '
	finish b
	assert_success
}

@test "a connect does not wait for a neighbour that has died" {
	open_job 2
	envoy b n2 1 publish=b,1 await=over
	WIREUP_ON_FAILURE=notify envoy a n1 2 meet=b 1:die await=dead connect touch=over
	eventually 10 has_printed a 'goes on'
	touch dead
	finish a
	assert_contains '0 connect unreachable'
	assert_step b '0 publish ok'
}

@test "a step that ends, is cancelled or loses its srun fails what waits for it" {
	open_job 2
	local ending turn=0
	for ending in exit cancel kill; do
		envoy b n2 1 publish=b,1 await="$ending"
		eventually 10 has_printed b publish
		envoy a n1 2 meet=b lookup=b 0:get=0,x 1:get=0,y connect fence lookup=b
		eventually 10 has_printed a 'lookup ok' 2
		case $ending in
		exit) touch exit ;;
		cancel) scancel "$job.$turn" ;;
		kill) signal b KILL ;;
		esac
		finish a
		assert_success
		assert_matches '^[01] (get (not-found|unreachable)|(connect|fence) unreachable|lookup not-found)$' 8
		touch "$ending"
		finish b
		turn=$((turn + 2))
	done
}

@test "the failure of a connected step ends the other, unless that has disconnected or survives" {
	open_job 2
	envoy a n1 1 publish=a,1 meet=b connect await=never
	envoy b n1,n2 2 0:publish=b,1 meet=a connect barrier 1:abort await=never
	finish a
	assert_status 7
	assert_message 'this step is connected to step [01] of its job, which has failed: .*on purpose'
	finish b

	envoy a n1,n2 2 0:publish=a,1 meet=b connect await=never
	envoy b n2 1 publish=b,1 meet=a connect abort
	finish a
	assert_status 1
	assert_message 'this step is connected to step [23] of its job, which has failed: rank 0 on n2 '
	finish b

	envoy a n1 1 publish=a,1 meet=b connect disconnect await=first
	envoy b n2 1 publish=b,1 meet=a connect disconnect abort
	finish b
	touch first
	assert_step a '0 publish ok' '0 connect ok' '0 disconnect ok'

	WIREUP_ON_FAILURE=notify envoy a n1 1 publish=a,1 meet=b connect disconnect
	envoy b n2 1 publish=b,1 meet=a connect abort
	finish a
	assert_success
	assert_contains '0 disconnect unreachable'
	finish b
}
