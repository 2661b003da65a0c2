# What the tests of separate steps that meet share.
# shellcheck disable=SC2154 # the harness and bats set them

load wireup

# open_job NODES: sets $job to a job that lasts until the test ends.
open_job() {
	salloc --no-shell -N"$1" --ntasks-per-node 2
	job=$(squeue --noheader --sort -i --format %A | head -n 1)
	open_jobs+=("$job")
}

# step NAME NODES RANKS COMMAND...: a step of $job; see "start".
step() {
	start "$1" srun --mpi=wireup --jobid "$job" --overlap -m cyclic \
		--nodelist "$2" -N"$(scontrol show hostnames "$2" | wc -l)" -n"$3" "${@:4}"
}

envoy() {
	step "$1" "$2" "$3" "$PROGRAMS/envoy" "${@:4}"
}

# assert_step NAME LINE...: it ends well, with those lines in any order.
assert_step() {
	finish "$1"
	assert_success && assert_lines "${@:2}"
}

has_printed() {
	(($(grep -cE "$2" "$1.out") >= ${3:-1}))
}

runs_steps() {
	(($(squeue --noheader --steps --jobs "$job" --format %i | grep -cE '\.[0-9]+$') == $1))
}

setup() {
	cluster_setup
	open_jobs=()
}

teardown() {
	((${#open_jobs[@]} == 0)) || timeout 10 scancel "${open_jobs[@]}"
	cluster_teardown
}
