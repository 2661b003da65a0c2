# Runs the linters, the unit tests and the cluster tests, and counts them all.
# shellcheck disable=SC2154 # ./dev sets the folders

readonly unit_seconds=300 cluster_file_seconds=600 slow_file_seconds=7200
passed=0 skipped=0 failures=() section=lint

count() {
	case $1 in
	'ok '*'# skip'*) ((++skipped)) ;;
	'ok '*) ((++passed)) ;;
	'not ok '*) failures+=("$section: $1") ;;
	esac
}

# Shows and counts one line of TAP.
record() {
	echo "$1"
	count "$1"
}

summarize() {
	local line="$passed passed, ${#failures[@]} failed"
	((skipped == 0)) || line+=", $skipped skipped"
	echo
	((${#failures[@]} == 0)) || printf '%s\n' "${failures[@]}" ''
	((passed + skipped + ${#failures[@]})) || say "no test was selected"
	echo "$line"
	((${#failures[@]} == 0 && passed + skipped > 0))
}

# Goes through automake's driver, so that the Makefile's environment holds.
run_unit_program() {
	local log=$build/$1.log tap=$build/$1.tap before=$passed failed=${#failures[@]} line
	section=$1
	rm -f "$log" "$tap" "$build/$1.trs"
	CK_TAP_LOG_FILE_NAME=$tap timeout --verbose $unit_seconds make -s -C "$build" "$1.log" >/dev/null </dev/null || true
	touch "$log" "$tap"
	while read -r line; do count "$line"; done <"$tap"
	if grep -qsx ':test-result: SKIP' "$build/$1.trs"; then
		record "ok - $1 # skip $(head -n 1 "$log")"
	elif grep -qsx ':test-result: PASS' "$build/$1.trs" && ((${#failures[@]} == failed)); then
		((passed > before)) || count "ok - not a libcheck program"
		echo "ok - $1: $((passed - before)) tests"
	else
		cat "$log"
		((${#failures[@]} > failed)) || count "not ok - failed outside its tests"
		echo "not ok - $1"
	fi
}

run_unit_tests() {
	local programs program
	read -ra programs < <(run_make --silent list-tests)
	make_quietly "${programs[@]}"
	for program in "${programs[@]}"; do
		run_unit_program "$program"
	done
	run_fuzz_tests
}

# Prints a file's TAP, and then how long it took.
play_cluster_file() {
	local settings start=$SECONDS seconds=$cluster_file_seconds
	[[ $1 != "$top"/testsuite/slow/* ]] || seconds=$slow_file_seconds
	((seconds *= ${SLOWDOWN:-1}))
	# sudo would drop them.
	mapfile -t settings < <(env | grep -E '^(SOAK_|WIREUP_(ENROOT|PYXIS|SLURM_SOURCE)=)')
	limited $seconds env "${settings[@]}" "$top/testsuite/cluster/harness/run" "$1" "${filter[@]}" </dev/null 2>&1 || true
	echo "# $((SECONDS - start)) s"
}

# Reads what playing it printed. It fails as a whole if it reports fewer tests
# than it planned.
record_cluster_file() {
	local line planned=-1 reported=0
	section=${1#"$top/"}
	printf '\n# %s\n' "$section"
	while IFS= read -r line; do
		[[ $line =~ ^1\.\.([0-9]+)$ ]] && planned=${BASH_REMATCH[1]} && continue
		[[ $line =~ ^(not )?ok\  ]] && ((++reported))
		record "$line"
	done
	if ((planned < 0)); then
		record "not ok - the cluster did not boot, or bats did not start"
	elif ((reported < planned)); then
		record "not ok - only $reported of $planned tests ran"
	fi
}

run_cluster_file() {
	record_cluster_file "$1" < <(play_cluster_file "$1")
}

# Those that mostly wait take their turns beside the others.
run_cluster_files() {
	local file working=() waiting=() lane
	for file in "${cluster_files[@]}"; do
		((${#filter[@]} == 0 || $(bats --count "${filter[@]}" "$file"))) || continue
		install_needs_of "$file"
		if grep -qx '# mostly waits' "$file"; then waiting+=("$file"); else working+=("$file"); fi
	done
	((${#working[@]})) || working=("${waiting[@]}") waiting=()
	for file in "${waiting[@]}"; do
		play_cluster_file "$file" >"$build/${file##*/}.tap"
	done &
	lane=$!
	for file in "${working[@]}"; do
		run_cluster_file "$file"
	done
	wait $lane
	for file in "${waiting[@]}"; do
		record_cluster_file "$file" <"$build/${file##*/}.tap"
	done
}

find_cluster_file() {
	local file
	for file in "$1" "$top"/testsuite/{cluster,slow}/"${1%.bats}.bats"; do
		[[ -f $file && $file == *.bats ]] && realpath "$file" && return
	done
	die "'$1' is not lint, unit, cluster, slow or a .bats file"
}

# Sets $want_lint, $want_unit, $cluster_files and $filter.
choose_tests() {
	want_lint='' want_unit='' cluster_files=() filter=()
	while (($#)); do
		case $1 in
		lint) want_lint=yes ;;
		unit) want_unit=yes ;;
		cluster) cluster_files+=("$top"/testsuite/cluster/*.bats) ;;
		slow) cluster_files+=("$top"/testsuite/slow/*.bats) ;;
		--filter)
			[[ ${2-} ]] || die "--filter takes a regular expression"
			filter=(--filter "$2")
			shift
			;;
		*) cluster_files+=("$(find_cluster_file "$1")") ;;
		esac
		shift
	done
	[[ ! $want_lint$want_unit${cluster_files[*]} ]] || return 0
	cluster_files=("$top"/testsuite/cluster/*.bats)
	((${#filter[@]})) || want_lint=yes want_unit=yes
}

run_tests() {
	choose_tests "$@"
	set_up build ${want_lint:+lint} ${want_unit:+fuzz} ${cluster_files[0]:+test}
	build_product
	make_quietly check-programs
	[[ ! $want_lint ]] || run_linters
	[[ ! $want_unit ]] || run_unit_tests
	((${#cluster_files[@]} == 0)) || build_mpi_programs
	run_cluster_files
	summarize
}
