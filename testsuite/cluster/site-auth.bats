# auth/slurm, which older releases would not boot with.
# sandbox: none

load harness/assert

@test "a step wires up, and wireup status is vouched for, without MUNGE" {
	local release
	release=$(slurmd -V | grep -oE '[0-9]+\.[0-9]+' | head -n 1)
	((${release/./} >= 2311)) || skip "auth/slurm came with Slurm 23.11, and this is $release"
	# shellcheck disable=SC2016 # expanded in the sandbox
	run timeout --verbose --kill-after 10 60 wireup-sandbox --nodes 2 --share "$WIREUP_BUILD" \
		--conf AuthType=auth/slurm --conf CredType=cred/slurm --mpi-conf WireupRelay=no bash -ec '
		srun --mpi=wireup -N2 wireup ping
		srun --mpi=wireup -N2 "$0" pmi1 init rounds=1 0:touch=running await=go finalize &
		until [[ -e running ]]; do sleep 0.1; done
		wireup status
		touch go
		wait $!' "$WIREUP_BUILD/testsuite/cluster/programs/actor" 3>&-
	assert_success
	assert_contains '1 passed, 0 failed'
	assert_contains 'ranks 0-1 on n[1-2]'
}
