# Ranks with another libpmix than the server's, and MPIs that speak only PMIx.
# sandbox: --nodes 3
# sandbox: --conf SrunPortRange=
# needs: install_libpmix_releases install_pmix_mpich
# shellcheck disable=SC2034,SC2154 # the harness reads these; bats sets them

load slow
load ../cluster/harness/clients

# Writes ./actorRELEASE, the actor with that libpmix.
make_actor() {
	need_client "$(libpmix_prefix "$1")"
	printf '%s\n' '#!/bin/sh' "exec $(libpmix_command "$1") $PROGRAMS/actor \"\$@\"" >"actor$1"
	chmod +x "actor$1"
}

use_libpmix() {
	make_actor "$1"
	ACTOR=$PWD/actor$1
	play -n1 -- pmix init release finalize
	assert_success && assert_matches "^0: (OpenPMIx )?$1\\." 1
}

exchanges() {
	play -N3 -n7 --exclusive -m cyclic -- pmix init rounds=3 put=a 0,1,3:fence=0,1,3 0,1,3:get=a@0,1,3 \
		barrier finalize
	assert_quiet_success
	play -N2 -n3 -- pmix init size=40000000 0:put=big fence get=big@0 barrier finalize
	assert_quiet_success
	play -N2 --ntasks-per-node 3 -- pmix init barrier timeout=1 '0-4:?barrier' 0:touch=gave-up await=gave-up finalize
	assert_success
	assert_matches '^[0-4]: barrier: TIMEOUT$' 5
}

fetches_on_demand() {
	play -N3 -n4 -- pmix init 3:sleep=300 put=a get=a barrier finalize
	assert_quiet_success
	# Enough for values to be sent ahead.
	play -N3 -n17 -m cyclic -- pmix init put=a barrier get=a barrier finalize
	assert_quiet_success
}

keeps_values() {
	local tests=(types scopes)
	[[ $1 == 3.* ]] || tests+=(newer rewrites)
	# shellcheck disable=SC2046 # it is several words
	run srun --mpi=wireup -N2 --ntasks-per-node 2 $(libpmix_command "$1") "$PROGRAMS/values" "${tests[@]}"
	assert_quiet_success
}

# Each release expects its own replies to these.
uses_services() {
	play -N2 -n3 -- pmix init listen group=a@0-2 groupfence=a 0:query=pmix.qry.pgrp ungroup=a 0:resolve help=once \
		0:notify=namespace event fence 2:sleep=20000 0:slay=2 event '?fence' fence=0,1 finalize
	assert_success
	assert_matches '^[0-2]: (a has id 1|namespace from 0)$' 6
	assert_matches '^(0: pmix.qry.pgrp: a|0: n1 has 0 1|0: n2 has 2|once)$' 4
	assert_matches '^[01]: (killed 2 code 137|fence: UNREACHABLE)$' 4
}

names_failures() {
	local before='exited with code 5 before it initialized'
	play -N2 --ntasks-per-node 2 -- pmix init fence 3:abort=42 fence
	assert_status 42
	assert_message 'rank 3 on n2 aborted with code 42: as the script says$'
	play -N2 --ntasks-per-node 2 -- pmix init fence 3:kill=9 fence
	assert_status 137
	assert_message 'rank 3 on n2 was killed by signal 9 .* before it finalized$'
	# Only the tap sees these two waits.
	play -N1 -n3 -- pmix 1:exit=5 init fence
	assert_status 5
	assert_message "rank 1 on n1 $before"
	play -N1 -n2 -- pmix 1:exit=5 init get=a@1
	assert_status 5
	assert_message "rank 1 on n1 $before"
}

# An MPI takes a PMIx_Init that returns without a server for a one-rank job.
never_runs_alone() {
	on_host n2 mount -t tmpfs -o ro none /tmp
	play -N2 -n2 -- pmix '?init' sleep=20000
	on_host n2 umount /tmp
	assert_status 1
	assert_message 'wireup-server on n2 has died'
	refute_contains '1: init'
}

works_with() {
	use_libpmix "$1"
	exchanges
	fetches_on_demand
	keeps_values "$1"
	names_failures
	[[ $1 == 3.* ]] || uses_services
	never_runs_alone
}

@test "ranks with libpmix 3.2 exchange, fail by name, and never run alone" { works_with 3.2; }
@test "ranks with libpmix 4.0 exchange, fail by name, and never run alone" { works_with 4.0; }
@test "ranks with libpmix 4.2 exchange, fail by name, and never run alone" { works_with 4.2; }
@test "ranks with libpmix 5.0 exchange, fail by name, and never run alone" { works_with 5.0; }
@test "ranks with libpmix 6.1 exchange, fail by name, and never run alone" { works_with 6.1; }
@test "ranks with libpmix 7.0 exchange, fail by name, and never run alone" { works_with 7.0; }

# mix SRUN_OPTION... -- RELEASE...: one rank for each.
mix() {
	local options=() release rank=0
	while [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	for release in "${@:2}"; do
		make_actor "$release"
		echo "$((rank++)) ${BEFORE-} $PWD/actor$release pmix init barrier rounds=2 barrier finalize"
	done >programs
	run srun --mpi=wireup "${options[@]}" -n"$rank" --multi-prog programs
}

@test "libpmix 4.0 to 7.0 share a node" {
	mix -N2 --ntasks-per-node 5 -- 4.0 4.2 5.0 6.1 7.0 7.0 6.1 5.0 4.2 4.0
	assert_quiet_success
}

@test "libpmix 3.2 shares a step with later ones on other nodes" {
	mix -N3 --ntasks-per-node 2 -- 3.2 3.2 4.2 4.2 7.0 7.0
	assert_quiet_success
}

@test "values of every type pass between libpmix 3.2 and later ones" {
	local release rank=0
	for release in 3.2 4.2 7.0; do
		need_client "$(libpmix_prefix $release)"
		echo "$((rank++)) $(libpmix_command $release) $PROGRAMS/values types"
	done >programs
	run srun --mpi=wireup -N3 -n3 --multi-prog programs
	assert_quiet_success
}

@test "libpmix 3.2 beside a later one on a node ends the step, with advice that works" {
	mix -N1 -- 3.2 5.0
	assert_status 1
	assert_message 'on n1, rank 0 has libpmix 3 or older and rank 1 a later one'
	BEFORE=$(sed -n 's/^wireup: .* put "\(.*\)" before .*/\1/p' <<<"$output") mix -N2 -- 3.2 4.2 5.0 6.1 7.0 3.2
	assert_quiet_success
}

@test "libpmix 3.2 and a later one take turns in one task" {
	make_actor 3.2
	make_actor 6.1
	run srun --mpi=wireup -N2 -n3 sh -ec 'for release in 3.2 6.1 3.2; do
		./actor$release pmix init salt=$release rounds=1 finalize; done'
	assert_quiet_success
}

# A task's second program is not served until its neighbours' first have ended.
@test "libpmix 4.0 to 7.0 wait for a server that is slow to answer" {
	local release
	for release in 4.0 4.2 5.0 6.1 7.0; do make_actor $release; done
	# shellcheck disable=SC2016 # for the task's shell
	run srun --mpi=wireup -N1 -n6 bash -ec '$0 pmix init 5:sleep=12000 finalize
		./actor${@:PMI_RANK % $# + 1:1} pmix init rounds=1 finalize' "$ACTOR" 4.0 4.2 5.0 6.1 7.0
	assert_quiet_success
}

# compile_with PREFIX: of an MPI library.
compile_with() {
	local program
	need_client "$1"
	for program in world abort; do
		gcc -D_GNU_SOURCE -I"$1/include" "$TOP/testsuite/cluster/mpi/$program.c" -o $program \
			"$1/lib/libmpi.so" -Wl,-rpath,"$1/lib"
	done
}

runs_and_aborts() {
	compile_with "$1"
	run srun --mpi=wireup -N2 --ntasks-per-node 2 -m cyclic ./world
	assert_world 'n1 n2 n1 n2'
	run srun --mpi=wireup -N2 -n4 ./world
	assert_world 'n1 n1 n1 n2'
	run salloc -N3 --exclusive srun --mpi=wireup -N1 -n2 ./world : -N2 -n2 ./world
	assert_world 'n1 n1 n2 n3' '0 0 1 1'
	run srun --mpi=wireup -N2 -n4 ./abort 3 42
	assert_status 42
	assert_message 'rank 3 on n2 aborted with code 42'
}

@test "an Open MPI 4 with libpmix 3 built in runs, and aborts by name" {
	OMPI_MCA_pml=ob1 runs_and_aborts "$(client_prefix openmpi4.1)"
}

@test "an Open MPI 4 with libpmix 3 built in waits for a slow server" {
	compile_with "$(client_prefix openmpi4.1)"
	run srun --mpi=wireup -N1 -n2 sh -ec "$ACTOR pmix init 1:sleep=12000 finalize; ./world"
	assert_world 'n1 n1'
}

@test "an MPICH that is built for PMIx alone runs, and aborts by name" {
	# It is built for any GPU whose library is installed, and would insist on one.
	export FI_PROVIDER=tcp MPIR_CVAR_ENABLE_GPU=0
	runs_and_aborts "$(built_prefix mpich-pmix)"
	# It has no other way.
	run srun --mpi=wireup -N2 -n2 bash -c 'exec {PMI_FD}>&- && exec ./world'
	assert_world 'n1 n2'
}
