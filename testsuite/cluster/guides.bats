# The user's guide, the troubleshooting page, and the manual's links.
# sandbox: --nodes 4 --cpus 32
# sandbox: --conf SrunPortRange=
# shellcheck disable=SC2016 # Markdown's backquotes

load wireup

# commands_of PAGE: the lines of its shell examples that run srun.
commands_of() {
	sed -n '/^```\(sh\|console\)$/,/^```$/ s/^\(\$ \)\{0,1\}\(\([A-Z_]*=[^ ]* \)*srun .*\)/\2/p' "$TOP/doc/$1"
}

@test "the commands of the user's guide start one job each" {
	local command commands name size
	for name in program leader worker; do
		printf '#!/bin/sh\nexec %s pmi1 init rounds=1 say=up finalize\n' "$ACTOR" >$name
		chmod +x $name
	done
	printf '%s\n' '0 ./leader' '1-31 ./worker' >programs.conf
	mapfile -t commands < <(for name in running failures settings; do commands_of $name.md; done)
	((${#commands[@]} >= 5))
	for command in "${commands[@]}"; do
		echo "$command"
		run as_user bash -c "$command"
		assert_success
		size=$(grep -c '^[0-9]*: up$' <<<"$output")
		assert_matches "^$((size - 1)): up$" 1
	done
}

@test "each of our messages on the troubleshooting page is in the product" {
	local words count=0
	cat "$PREFIX/lib/slurm/mpi_wireup.so" "$PREFIX"/libexec/wireup/wireup-{server,inspect} | strings >texts
	while read -r words; do
		grep -qF -- "$words" texts || fail "no message has '$words'"
		((++count))
	done < <(sed "/^## Slurm's own/,\$d" "$TOP/doc/troubleshooting.md" | cut -s -d '|' -f 2 |
		grep -o '`[^`]*`' | tr -d '`' | sed 's/…/\n/g' | grep '[a-z]')
	((count > 50))
}

# As GitHub makes them.
anchors_of() {
	sed -n 's/^##* //p' "$1" | tr '[:upper:] ' '[:lower:]-' | tr -cd 'a-z0-9_\n-'
}

@test "every link in the manual leads to a page and a heading" {
	local page link target
	for page in "$TOP"/*.md "$TOP"/doc/*.md; do
		while read -r link; do
			target=${page%/*}/${link%%#*}
			[[ $link != '#'* ]] || target=$page
			[[ -e $target ]] || fail "$page links to $link, which is missing"
			[[ $link != *'#'* ]] || anchors_of "$target" | grep -qxF -- "${link#*#}" ||
				fail "$page links to $link, which has no such heading"
		done < <(grep -oE '\]\([^):]+\)' "$page" | tr -d ']()')
	done
}
