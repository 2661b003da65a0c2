# Exchanges near and past the limit of 2000 MiB, under a memory cap.
# sandbox: --nodes 2
# sandbox: --conf TaskPlugin=task/cgroup --conf SelectTypeParameters=CR_Core_Memory
# sandbox: --cgroup-conf ConstrainRAMSpace=yes --cgroup-conf ConstrainSwapSpace=yes
# shellcheck disable=SC2154 # bats sets them

load slow

VALUE_MIB=128

# exchange RANKS_PER_NODE CAP_MIB ACTION...: returns once each rank has played
# the actions, or the step has ended. The ranks then wait for the file "go".
exchange() {
	local ranks=$(($1 * 2)) began rank marks=()
	need_memory $((2 * $2))
	for ((rank = 0; rank < ranks; rank++)); do marks+=("$rank:touch=done$rank"); done
	began=$(now_ms)
	LIMIT=300 play_aside step -N2 --ntasks-per-node "$1" --mem="$2" -- \
		pmix init size=$((VALUE_MIB << 20)) "${@:3}" "${marks[@]}" await=go finalize
	eventually 300 has_settled "$ranks"
	note <<<"$((ranks * VALUE_MIB)) MiB took $(($(now_ms) - began)) ms"
}

has_settled() {
	[[ $(compgen -G 'done*' | wc -l) == "$1" ]] || ! kill -0 "${started[step]}" 2>/dev/null
}

peak_mib() {
	awk '/^VmHWM/ { print int($2 / 1024) }' "/proc/$1/status"
}

assert_small_stepds() {
	local node peak
	for node in n1 n2; do
		peak=$(peak_mib "$(stepd_pid $node)") || fail "the step has ended:" "$(<step.out)" || return 1
		note <<<"peak on $node: slurmstepd $peak MiB, wireup-server $(peak_mib "$(server_pid $node)") MiB"
		((peak < 50 * ${SLOWDOWN:-1})) || fail "slurmstepd on $node has held $peak MiB" || return 1
	done
}

@test "an exchange of 1 GiB in all gives the right values" {
	# Each value is checked once, on the other node.
	local rank gets=()
	for rank in {0..7}; do gets+=("$rank:get=a@$(((rank + 4) % 8))"); done
	exchange 4 7000 put=a fence "${gets[@]}"
	assert_small_stepds
	touch go
	finish step
	assert_quiet_success
}

@test "an exchange past the limit fails on every rank, with one message" {
	# A global value is committed twice, which would reach the cap first.
	exchange 8 7000 remote put=a '?fence'
	assert_small_stepds
	touch go
	finish step
	assert_success
	assert_message 'a fence carries more than the limit of 2000 MiB in all$'
	assert_matches '^[0-9]+: fence: UNREACHABLE$' 16
}

@test "an exchange past the job's memory ends the step by name" {
	exchange 4 2000 put=a fence
	finish step
	assert_failure
	# The kernel chooses whom to kill.
	assert_message '(wireup-server on n[12] has died|rank [0-7] on n[12] was killed by signal 9)'
}
