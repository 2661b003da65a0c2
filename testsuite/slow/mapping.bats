# A layout whose PMI_process_mapping is too long for a PMI-1 value.
# sandbox: --nodes 3 --cpus 64

load slow

# No two ranks after the third share a block of the mapping, and the start never
# recurs, so this is about the fewest ranks that overflow it.
HOSTS="n1 n2 n3$(printf ' n2 n1 n3%.0s' {1..35})"

run_irregularly() {
	tr ' ' '\n' <<<"$HOSTS" >hosts
	SLURM_HOSTFILE=hosts LIMIT=600 run srun --mpi=wireup -n"$(wc -l <hosts)" -m arbitrary "$@"
}

sees_the_layout() {
	use_mpi "$1"
	# They all spin.
	run_irregularly nice "$MPI_PROGRAMS/world"
	assert_world "$HOSTS"
}

@test "the mapping is withheld, and three ranks fewer have one" {
	local script=(pmi1 init '0:ask=cmd=get key=PMI_process_mapping' finalize)
	run_irregularly "$ACTOR" "${script[@]}"
	assert_success
	assert_matches '^0: cmd=get_result rc=-1 ' 1
	HOSTS=${HOSTS% n2 n1 n3} run_irregularly "$ACTOR" "${script[@]}"
	assert_success
	assert_contains 'value=(vector,(0,3,1),(1,1,1),'
}

@test "MPICH 4 finds its neighbours without it" { sees_the_layout mpich4; }
@test "MPICH 5 finds its neighbours without it" { sees_the_layout mpich5; }
@test "Intel MPI finds its neighbours without it" { sees_the_layout impi; }
