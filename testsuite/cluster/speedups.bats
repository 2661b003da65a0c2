# What the server does only to save time must change no answer.
# sandbox: --nodes 3 --conf TaskPlugin=task/cgroup --cgroup-conf ConstrainCores=yes
# shellcheck disable=SC2016,SC2154 # for the task's shell; bats sets $output

load wireup

@test "a rank that asks for one rank after another is sent the next ones, and all are right" {
	run srun --mpi=wireup -N3 -n17 "$PROGRAMS/sweeper" 100
	assert_success
	assert_matches '^riders=13$' 17
}

@test "values that fill the socket are sent ahead only up to a limit" {
	run srun --mpi=wireup -N2 -n9 -m cyclic "$PROGRAMS/sweeper" 200000
	assert_success
	assert_matches '^riders=[2-5]$' 9
}

# compare_topologies PROTOCOL FILTER [SRUN OPTION]...: each of four ranks keeps
# what it is handed and what it finds, as a library with that filter loads them.
compare_topologies() {
	local rank
	run srun --mpi=wireup -N1 -n4 "${@:3}" sh -c '
		show="lstopo-no-graphics --of console --physical --cpuset --filter io:$2"
		LD_PRELOAD=$3 "$0" "$1" >xml.$SLURM_PROCID && $show >found.$SLURM_PROCID &&
			$show --if xml --input xml.$SLURM_PROCID >handed.$SLURM_PROCID' \
		"$PROGRAMS/topology" "$1" "$2" "${preload-}"
	assert_success
	for rank in 0 1 2 3; do
		assert_equal "$(<handed.$rank)" "$(<found.$rank)"
	done
	grep -q PCI handed.0 || ! compgen -G '/sys/bus/pci/devices/*' >/dev/null
}

need_no_accelerator() {
	! grep -qs '^0x\(03\|12\|0b40\)' /sys/bus/pci/devices/*/class || skip "a node with a GPU hands out no topology"
}

@test "Open MPI and MPICH are handed the topology that they would find" {
	need_no_accelerator
	compare_topologies pmi all
	preload=$(ldconfig -p | awk '/libopen-pal\.so/ { print $1; exit }') compare_topologies pmix important
}

@test "the topology that is handed out holds only the step's CPUs" {
	need_no_accelerator
	(($(nproc) > 1)) || skip "this machine has one CPU"
	compare_topologies pmi all --overcommit --ntasks-per-node 4
	assert_equal "$(grep -c ' PU P#' handed.0)" 1
}

@test "a rank with settings for hwloc finds its own topology" {
	HWLOC_ALLOW=all run srun --mpi=wireup -N1 -n4 "$PROGRAMS/topology" pmi
	assert_success
	assert_output ''
}

runs_on_a_brief_description() {
	local node server=$PREFIX/libexec/wireup/wireup-server
	use_mpi "$1"
	for node in n1 n2; do
		on_host $node mountpoint -q "$server" || on_host $node mount --bind "$PROGRAMS/brief_server" "$server"
	done
	run srun --mpi=wireup -N2 -n4 -m cyclic "$MPI_PROGRAMS/world"
	assert_success
	assert_matches '^rank=[0-3] size=4 .* local=[0-3](,[0-3])* sum=' 4
	assert_matches '^rank=0 .* local=0,2,3 '
}

@test "Open MPI 4 runs when told only of its own node, as in a huge step" { runs_on_a_brief_description openmpi4; }
@test "Open MPI 5 runs when told only of its own node, as in a huge step" { runs_on_a_brief_description openmpi5; }
@test "Intel MPI runs when told only of its own node, as in a huge step" { runs_on_a_brief_description impi; }
