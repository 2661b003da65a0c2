# The man pages, and the examples of --help.
# sandbox: --nodes 4

load wireup

MANUAL=$PREFIX/share/man

render() {
	LC_ALL=C.UTF-8 MANWIDTH=80 MANPATH=$MANUAL man --warnings=w "$@"
}

# assert_described PAGE WORD...
assert_described() {
	local word text
	(($# > 1)) || fail "found nothing to look for in $1" || return 1
	text=$(render "$1")
	for word in "${@:2}"; do
		grep -qwF -- "$word" <<<"$text" || fail "$1 lacks $word" || return 1
	done
}

options_of() {
	"$@" --help | grep -oE -- '(^|[[ ])--?[a-zA-Z][a-z-]*\b' | tr -d '[ ' | sort -u
}

subcommands() {
	wireup --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'
}

@test "each man page renders without warnings, within 80 columns but for its examples" {
	local page pages
	mapfile -t pages < <(find "$MANUAL" -type f)
	((${#pages[@]} >= 5))
	for page in "${pages[@]}"; do
		run --separate-stderr render --local-file "$page"
		assert_success
		assert_equal "${stderr?}" ''
		assert_matches '^(NAME|DESCRIPTION|SEE ALSO)$' 3
		sed '/^\.EX/,/^\.EE/d' "$page" >prose.1
		run render --local-file prose.1
		LC_ALL=C.UTF-8 assert_matches '^.{81}|`|\]\(|\|---' 0
		run lexgrog "$page"
		assert_matches ": \"$(basename "${page%.*}") - [a-z]" 1
	done
}

@test "every option is in its man page" {
	local command words
	for command in '' $(subcommands); do
		mapfile -t words < <(options_of wireup ${command:+"$command"} | grep -v '^-N')
		assert_described wireup "${words[@]}" ${command:+"wireup $command"}
	done
	for command in wireup-sandbox wireup-rebuild; do
		mapfile -t words < <(options_of $command | grep -vxE -- '-h|--help')
		assert_described $command "${words[@]}"
	done
}

@test "every key that Slurm lists for the plugin is in the settings' man page" {
	local keys
	mapfile -t keys < <(scontrol show config | grep -o '^Wireup[A-Za-z]*')
	assert_described wireup-settings "${keys[@]}"
}

@test "every function that libwireup exports has a man page, which declares and describes it" {
	local name names
	mapfile -t names < <(nm -D --defined-only --without-symbol-versions "$PREFIX/lib/libwireup.so" | awk '$2 == "T" { print $3 }')
	assert_described libwireup "${names[@]}"
	for name in "${names[@]}"; do
		run render "$name"
		assert_matches "[ *]$name\(.*(,|;|[a-z])$"
		sed -n '/^DESCRIPTION/,$p' <<<"$output" | grep -qw "$name" || fail "nothing describes $name"
		lexgrog "$MANUAL/man3/$name.3" | grep -qF "\"$name - "
	done
}

@test "the examples of every --help work" {
	local command example examples step
	cp "$ACTOR" a.out
	start salloc salloc --quiet -N1 srun --mpi=wireup sleep 600
	eventually 10 as_user sh -c 'wireup status | grep -q ^step'
	step=$(job_id).0
	# streams.bats has the two that need a forwarded step.
	for command in '' $(subcommands | grep -vxE 'tail|feed'); do
		mapfile -t examples < <(wireup ${command:+"$command"} --help | sed '1,/^Examples:$/d')
		((${#examples[@]})) || fail "wireup $command --help has no examples"
		for example in "${examples[@]}"; do
			echo "$example"
			run as_user bash -c "${example//1234.0/$step}"
			assert_success
		done
	done
	scancel "${step%.0}"
	finish salloc
}
