# Runs the libFuzzer targets: briefly as tests, or for long.
# shellcheck disable=SC2034,SC2154 # ./dev sets the folders; test.bash reads $section

readonly fuzzer=testsuite/fuzz/fuzzer fuzz_test_runs=10000 fuzz_seconds=1200

fuzz_targets() {
	env -u WIREUP_FUZZ "$build/$fuzzer"
}

# run_fuzzer TARGET CORPUS OPTION...: counts as one test.
run_fuzzer() {
	local log=$build/fuzz/$1.log
	section=$fuzzer
	mkdir -p "$2"
	if WIREUP_FUZZ=$1 WIREUP_FUZZ_SEEDS=$2 "$build/$fuzzer" -timeout=60 \
		-artifact_prefix="$build/fuzz/$1-" "${@:3}" "$2" >"$log" 2>&1 </dev/null; then
		record "ok - fuzz $1: $(tail -n 1 "$log")"
	else
		tail -n 60 "$log"
		record "not ok - fuzz $1"
	fi
}

# From the seeds alone, so that what earlier runs found makes no difference.
run_fuzz_tests() {
	local target
	make_quietly $fuzzer
	rm -rf "$build/fuzz/test"
	for target in $(fuzz_targets); do
		run_fuzzer "$target" "$build/fuzz/test/$target" -seed=1 -runs=$fuzz_test_runs
	done
}

fuzz() {
	local seconds=$fuzz_seconds target all
	[[ ! ${1-} =~ ^[1-9][0-9]*$ ]] || { seconds=$1 && shift; }
	set_up build fuzz
	configure_build
	make_quietly $fuzzer
	for target; do
		grep -qxF -e "$target" <<<"$(fuzz_targets)" || die "'$target' is not one of: $(fuzz_targets | xargs)"
	done
	(($#)) || { mapfile -t all < <(fuzz_targets) && set -- "${all[@]}"; }
	for target; do
		say "fuzzing $target for $seconds s; see $build/fuzz/$target.log"
		run_fuzzer "$target" "$build/fuzz/corpus/$target" -max_total_time="$seconds" -max_len=8192
	done
	summarize
}
