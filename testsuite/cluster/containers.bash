# What the tests of container runtimes share.
# shellcheck disable=SC2154 # the harness and bats set them

load wireup

# No image can be fetched, so one is these folders, shown in an empty root.
IMAGE_FOLDERS=(/usr /etc/alternatives "$WIREUP_BUILD" "$WIREUP_CACHE")

# make_root FOLDER: with mount points for $IMAGE_FOLDERS and the test's folder.
make_root() {
	mkdir -p "$1"/{dev,etc,proc,run,sys,tmp,var/tmp} "${IMAGE_FOLDERS[@]/#/$1}" "$1$PWD" "$1$WIREUP_SANDBOX/home/root"
	find / -maxdepth 1 -type l -lname 'usr/*' -exec cp --no-dereference {} "$1" \;
	cp /etc/{group,hosts,ld.so.cache,nsswitch.conf,passwd} "$1"/etc
	chown -hR alice: "$1"
}

# each_protocol_works WORD...: the words come between srun and the program.
each_protocol_works() {
	local protocol
	for protocol in "${PROTOCOLS[@]}"; do
		run srun --mpi=wireup -N2 -n3 "$@" "$ACTOR" "$protocol" init rounds=2 say=done finalize
		assert_success && assert_lines {0..2}': done' || return 1
	done
}

# moves_bulk WORD...: the same, for the MPI in use. Two ranks share a node.
moves_bulk() {
	run srun --mpi=wireup -N2 -n3 "$@" "$MPI_PROGRAMS/bulk"
	assert_success && assert_matches '^rank=[0-2] size=3 intact$' 3
}

# names_a_crash WORD...: a runtime passes a signal on, or an exit code for it.
names_a_crash() {
	run srun --mpi=wireup -N2 -n3 "$@" "$ACTOR" pmix init fence 1:kill=11 sleep=20000
	assert_failure &&
		assert_message 'rank 1 on n1 (was killed by signal 11|exited with code 139) .*before it finalized'
}
