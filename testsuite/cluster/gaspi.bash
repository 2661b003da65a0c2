# What the GASPI engine's test files share.

# gaspi NODES RANKS SCENARIO...
gaspi() {
	run srun --mpi=wireup --overcommit -N "$1" -n "$2" "$PROGRAMS/gaspi/rank" "${@:3}"
}

# passes NODES RANKS SCENARIO...
passes() {
	gaspi "$@"
	assert_success
	assert_matches '^rank [0-9]+ passed$' "$2"
}
