# PMIx groups, queries, events and the log.
# sandbox: --nodes 3
# sandbox: --conf SrunPortRange=
# shellcheck disable=SC2154 # bats sets them

load wireup

# ids NAME: the context ids that its members have printed, each once.
ids() {
	sed -n "s/^[0-9]*: $1 has id //p" <<<"$output" | sort -u
}

@test "each group gets a context id of its own, and its members' info" {
	play -N3 -n6 -m cyclic -- pmix init group=all@0-5 0,1,5:group=a@0,1,5 2-4:group=b@2-4 0,3:group=near@0,3 \
		ungroup=all group=wild 5:group=alone@5 finalize
	assert_success
	assert_matches 'has id [1-9]' 21
	for name in all a b near wild alone; do assert_equal "$(ids $name | wc -l)" 1; done
	assert_equal "$(ids '[a-z]*' | wc -l)" 6
}

@test "groups without a common member share a name, and a name is used again" {
	play -N2 -n4 -m cyclic -- pmix init 0,1:group=g@0,1 2,3:group=g@2,3 put=a groupfence=g 0,1:get=a@0,1 \
		ungroup=g group=g ungroup=g finalize
	assert_success
	assert_equal "$(ids g | wc -l)" 3
}

@test "a member's info that fills the socket arrives whole, beside libpmix's own replies" {
	play -N2 -n2 -- pmix init size=8000000 put=a start ballast=8000000 group=g@0,1 wait get=a finalize
	assert_success
	assert_matches 'g has id' 2
}

@test "a group that cannot be is refused, and a late member times out" {
	play -N2 -n3 -- pmix init '0:?group=a@1,2' '0:?group=a@0,3' '0:?groupfence=a' timeout=1 '0,2:?group=late' \
		timeout=0 barrier group=late finalize
	assert_success
	assert_matches '^0: group(fence)?: (BAD-PARAM|PMIX_ERR_NOT_A_MEMBER)$' 3
	assert_matches '^[02]: group: TIMEOUT$' 2
	assert_matches 'late has id' 3
}

@test "a group that needs a dead rank ends the step, or fails in one that survives" {
	play -N2 -n3 -- pmix 2:exit=5 init group=a
	assert_status 5
	assert_message 'rank 2 on n2 exited with code 5 before it initialized'
	WIREUP_ON_FAILURE=notify via_files play -N2 -n4 -m cyclic -- pmix init fence 3:sleep=100 3:kill=9 '?group=a' group=b@0-2 finalize
	assert_success
	assert_matches '^[0-2]: group: UNREACHABLE$' 3
	assert_matches 'b has id' 3
}

@test "two steps form a group, list each other, and send events and signals" {
	cat >script <<-END
		srun --mpi=wireup --overlap -N2 -n2 $ACTOR pmix init listen 0:touch=up other=1 await=up1 group=both \
			0:query=pmix.qry.ns 0:notify=custom@1 0:await=heard 0:slay=0 finalize &
		until [ -e up ]; do sleep 0.05; done
		srun --mpi=wireup --overlap -N2 -n2 $ACTOR pmix init listen 0:touch=up1 other=0 group=both \
			0:sleep=20000 event touch=heard event finalize
		wait
	END
	via_files run salloc --quiet -N2 sh -e script
	assert_success
	assert_matches 'both has id' 4
	assert_equal "$(ids both | wc -l)" 1
	assert_matches '^0: pmix.qry.ns: wireup\.[0-9]+\.0,wireup\.[0-9]+\.1$' 1
	assert_contains '1: custom from 0'
	assert_contains '1: killed 0 code 137'
}

@test "an event reaches its range, also a rank that listens late" {
	play -N3 -n4 -- pmix init 0,2,3:listen fence 3:notify=namespace 1:await=heard 1:listen event 0:touch=heard fence \
		0:notify=local 0,1:event fence 3:notify=custom@1,3 1,3:event fence 2:notify=session event quiet=100 finalize
	assert_success
	assert_lines {0..3}': namespace from 3' {0,1}': local from 0' {1,3}': custom from 3' {0..3}': session from 2'
}

@test "process tables name each rank's node, process and end" {
	WIREUP_ON_FAILURE=notify play -N2 -n3 -- pmix init listen 2:pid=pid fence 1:exit=3 event 0:query=pmix.qry.ptable \
		2:query=pmix.qry.lptable fence=0,2 finalize
	assert_success
	assert_matches "^0: pmix.qry.ptable: 0/n1/[1-9][0-9]*/runs 1/n1/[0-9]+/died 2/n2/$(<pid)/runs\$" 1
	assert_matches "^2: pmix.qry.lptable: 2/n2/$(<pid)/runs\$" 1
}

@test "process sets, groups, nodes and peers are listed, and what is unknown says so" {
	printf '%s\n' "1,2 $ACTOR pmix init group=g finalize" "0 $ACTOR pmix init group=g resolve query=pmix.qry.psetnum \
query=pmix.qry.psets query=pmix.qry.pmems@pmix.pset.nm=wireup://app/0 query=pmix.qry.pgrp \
query=pmix.qry.pgrpmems@pmix.grp.id=g ?query=pmix.qry.pmems@pmix.pset.nm=none ?query=pmix.qry.qlst finalize" >programs
	run srun --mpi=wireup -N2 -n3 --multi-prog programs
	assert_success
	assert_lines {0..2}': g has id 1' '0: n1 has 0 1' '0: n2 has 2' '0: pmix.qry.psetnum: 2' \
		'0: pmix.qry.psets: wireup://app/0,wireup://app/1' '0: pmix.qry.pmems: 1 2' '0: pmix.qry.pgrp: g' \
		'0: pmix.qry.pgrpmems: 0 1 2' '0: query: NOT-FOUND' '0: query: NOT-SUPPORTED'
}

@test "the log prints each text as it is, and a topic once" {
	play -N3 -n5 -- pmix init help=advice '4:log=100%s' '0:?syslog=x' finalize
	assert_success
	assert_lines advice '100%s' '0: syslog: NOT-SUPPORTED' 'wireup: left out 4 more of the help message actor / help'
}
