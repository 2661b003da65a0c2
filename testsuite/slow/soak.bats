# Thousands of mixed steps, a few at once, nearly half of them with a fault.
# SOAK_SEED and a step's number decide all about it but its timing, so
# SOAK_FIRST=N SOAK_STEPS=1 repeats step N.
# sandbox: --nodes 4 --cpus 64
# shellcheck disable=SC2154 # bats sets them

load slow
load soak

: "${SOAK_STEPS:=2000}" "${SOAK_FIRST:=1}" "${SOAK_SEED:=1}" "${SOAK_AT_ONCE:=4}"

# try_step NUMBER: adds "KIND CLIENT VERDICT MS" to the results.
try_step() {
	local began verdict=right
	began=$(now_ms)
	install -d -o alice -g alice "$1"
	cd "$1" || return
	choose_step "$SOAK_SEED" "$1"
	if ! "step_${kind//-/_}" 2>complaint; then
		verdict=wrong
		{ echo "step $1 of seed $SOAK_SEED, $kind: ${command[*]}" && head -n 40 complaint; } | note
	fi
	cd ..
	echo "$kind $client $verdict $(($(now_ms) - began))" >>results
	rm -r "$1"
}

work() {
	local number
	# Bats' tracing would cost more than the steps do.
	trap - DEBUG ERR
	set +eET
	for ((number = SOAK_FIRST + $1; number < SOAK_FIRST + SOAK_STEPS; number += SOAK_AT_ONCE)); do
		(try_step $number)
		((number % 200)) || note <<<"step $number after $SECONDS s"
	done
}

# tally COLUMN TITLE
tally() {
	printf '%-20s %6s %6s %11s\n' "$2" steps wrong 'slowest ms'
	awk -v column="$1" '
		{ name = $column; steps[name]++; wrong[name] += $3 != "right" }
		$4 > slowest[name] { slowest[name] = $4 }
		END { for (name in steps) printf "%-20s %6d %6d %11d\n", name, steps[name], wrong[name], slowest[name] }
	' results | sort
}

@test "every step ends as it should, and nothing is left" {
	local worker workers=()
	for ((worker = 0; worker < SOAK_AT_ONCE; worker++)); do
		work $worker &
		workers+=($!)
	done
	wait "${workers[@]}"
	{ tally 1 kind && tally 2 client && echo "$(wc -l <results) steps of seed $SOAK_SEED in $SECONDS s"; } | note
	LEFTOVER_SECONDS=15 assert_nothing_left
	assert_equal "$(grep -c ' right ' results)" "$SOAK_STEPS"
}
