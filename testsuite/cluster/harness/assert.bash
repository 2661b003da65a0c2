# Checks of what bats' "run" left in $status, $output and $lines.
# shellcheck disable=SC2154

fail() {
	printf '%s\n' "$@" >&2
	return 1
}

fail_with_output() {
	fail "$@" "-- status $status, output:" "$output" ${stderr:+"-- stderr:" "$stderr"}
}

# A command that ran into its time limit has not failed in the expected way.
assert_in_time() {
	[[ $output${stderr-} != *'timeout: sending signal'* ]] ||
		fail_with_output "the command ran into its time limit"
}

assert_status() {
	assert_in_time || return 1
	((status == $1)) || fail_with_output "expected status $1"
}

assert_success() {
	assert_status 0
}

assert_failure() {
	assert_in_time || return 1
	((status != 0)) || fail_with_output "expected a failure"
}

assert_equal() {
	[[ $1 == "$2" ]] || fail "-- got:" "$1" "-- expected:" "$2"
}

# A job has to wait if the one before it is still completing.
output_without_queueing() {
	sed -E '/^srun: job [0-9]+ (queued and waiting for|has been allocated) resources$/d' <<<"$output"
}

assert_output() {
	[[ $(output_without_queueing) == "$1" ]] || fail_with_output "-- expected:" "$1"
}

# assert_lines LINE...: the output is these lines, in any order.
assert_lines() {
	[[ $(output_without_queueing | sort) == "$(printf '%s\n' "$@" | sort)" ]] ||
		fail_with_output "-- expected, in any order:" "$@"
}

assert_contains() {
	[[ $output == *"$1"* ]] || fail_with_output "expected the text: $1"
}

refute_contains() {
	[[ $output != *"$1"* ]] || fail_with_output "did not expect the text: $1"
}

# assert_matches REGEX [COUNT]: some lines match, or exactly COUNT.
assert_matches() {
	local found
	found=$(grep -cE -- "$1" <<<"$output") || true
	if (($# > 1 ? found != ${2-0} : found == 0)); then
		fail_with_output "expected ${2-some} lines to match, and $found do: $1"
	fi
}

# eventually SECONDS COMMAND...: repeats COMMAND until it succeeds.
eventually() {
	local deadline=$((${EPOCHREALTIME//[.,]/} + $1 * ${SLOWDOWN:-1} * 1000000))
	until "${@:2}"; do
		((${EPOCHREALTIME//[.,]/} < deadline)) || fail "not within $1 s: ${*:2}" || return 1
		sleep "$((5 * ${SLOWDOWN:-1}))e-2"
	done
}
