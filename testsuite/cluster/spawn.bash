# What the tests of spawning share.
# shellcheck disable=SC2154 # the harness and bats set them

load wireup

SIRE=$PROGRAMS/sire

# breed SRUN_OPTION... -- ACTION...: a step in an allocation of three whole
# nodes, filled node by node. Its rank 0 acts, and the others wait for that.
breed() {
	local options=()
	while [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	rm -f bred
	# shellcheck disable=SC2016 # for the ranks' shell
	run salloc --quiet -N3 --exclusive srun --nodes=1-2 --distribution=block,pack "${options[@]}" sh -c '
		[ "$PMI_RANK" = 0 ] || exec "$0" await=bred
		exec "$0" "$@" touch=bred' "$SIRE" "${@:2}"
}

# assert_children LINE...: every spawn succeeded, and the children printed these.
assert_children() {
	assert_success && assert_matches '^spawn: wireup\.' || return 1
	output=$(grep -v '^spawn: wireup\.' <<<"$output")
	assert_lines "$@"
}

# start_family JOB ACTION...: a parent of two children that would sleep for long.
start_family() {
	rm -f born
	start family srun --jobid "$1" -N1 -n1 "$SIRE" n=2 host=n2,n3 run=sleep run=600 spawn touch=born "${@:2}"
	eventually 10 test -e born
}

has_job() {
	[[ $(squeue --noheader --states running) ]]
}

has_steps() {
	[[ $(squeue --steps --noheader | wc -l) == "$1" ]]
}

has_no_steps() {
	has_steps 0
}
