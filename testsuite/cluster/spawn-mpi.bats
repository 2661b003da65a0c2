# MPI_Comm_spawn, with each library that has it. Debian 12's MPICH 4.0 has not.
# sandbox: --nodes 3 --cpus 1
# sandbox: --conf MpiDefault=wireup

load wireup

# family RANKS ACTION...: of parents on the first of three nodes.
family() {
	LIMIT=60 run salloc --quiet -N3 srun -N1 --overcommit "-n$1" "$MPI_PROGRAMS/spawn" "${@:2}"
}

# Two programs, the second with a host and a folder, and its arguments as given.
spawns_several() {
	use_mpi "$1"
	mkdir -m 755 work
	family 1 show add:1::show,join host=n3 wdir="$PWD/work" "add:1::show,say:\$(a)  'b';,join" go
	assert_success
	assert_lines "parent 0/1 app=0 universe=3 n1 ${PWD##*/}" "child 0/2 app=0 universe=3 n2 ${PWD##*/}" \
		'child 1/2 app=1 universe=3 n3 work' "[\$(a)  'b';]" sum=3
}

@test "Open MPI 4 spawns several programs on other nodes" {
	spawns_several openmpi4
}

@test "Open MPI 5 spawns several programs on other nodes" {
	spawns_several openmpi5
}

@test "MPICH 5 spawns several programs on other nodes" {
	spawns_several mpich5
}

@test "MVAPICH 4 spawns several programs on other nodes" {
	spawns_several mvapich4
}

@test "Intel MPI spawns several programs on other nodes" {
	spawns_several impi
}

@test "MVAPICH 4 spawns over PMI-2, and finds a program by its path" {
	use_mpi mvapich4
	WIREUP_PROTOCOLS=pmi2 family 2 'add:1::say:a;b=c' go \
		path="$MPI_PROGRAMS" env=A=1 'add:1:spawn:getenv:A,say:a;b,join' go
	assert_success
	assert_message 'rank 0 on n1 cannot spawn: its MPI library has garbled an argument'
	assert_matches '^(spawn failed|A=1|\[a;b\]|sum=3)$' 5
}

@test "MVAPICH 4 publishes, looks up and unpublishes over PMI-2" {
	use_mpi mvapich4
	WIREUP_PROTOCOLS=pmi2 run srun -N2 -n2 "$MPI_PROGRAMS/meet" names
	assert_success
	assert_lines rank={0,1}' first=harbour then=none'
}

@test "MPICH 4 cannot spawn, under its own launcher either" {
	use_mpi mpich4
	if pkg-config --atleast-version 4.1 mpich; then
		skip "this MPICH is newer than 4.0"
	fi
	run as_user "$MPIEXEC" -launcher fork -n 1 "$MPI_PROGRAMS/spawn" add:1::join go
	assert_output 'spawn failed'
	family 1 add:1::join go
	assert_output 'spawn failed'
}
