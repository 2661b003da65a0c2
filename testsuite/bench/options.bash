# The command line, which "run" and "measure" both read.
# shellcheck disable=SC2034,SC2154 # they use the values, and set $here

shapes=1x1,1x64,8x8,11x1-5,32x1,32x4,128x1 rows='*' launchers=$all_launchers
runs=7 settings=best limit=60 minutes=0 quick='' plugin_folder=''
output=$WIREUP_BUILD/bench

usage() {
	cat <<-EOT
		Usage: ./dev bench [OPTION]...

		Runs the same programs under wireup and its peers, in turns, and says which
		targets are met.

		  --quick               1x1, 8x8 and 32x1, with the slow rows on 8x1 only
		  --shapes NxR,...      nodes x ranks a node; 11x1-5 deals out 1 to 5 ranks
		                        (default $shapes)
		  --nodes N,... [--ranks R]
		                        the same as --shapes NxR,...; R is 1 by default
		  --rows NAME,...       'mpi-*' is a pattern (default all)
		  --launchers NAME,...  or --plugins (default $all_launchers)
		  --runs N              of each case (default $runs)
		  --minutes N           start no run that would end later than this
		  --limit SECONDS       after which a job counts as hung (default $limit)
		  --settings WHICH      of the peers: best, default or all (default $settings)
		  --plugin-folder DIR   holds more plugins, where Slurm came without pmix
		  --output DIR          for runs.tsv, tables.md, plot.svg and errors.log
		                        (default: bench, in the build folder)
		  --report              only make the tables and the plot again

		Rows:
	EOT
	awk -F ' *[|] *' '!/^#/ { printf "  %-14s%s\n", $1, $8 }' "$here/rows.txt"
}

die() {
	printf 'bench: %s\n' "$*" >&2
	exit 1
}

check_value() {
	[[ $2 =~ ^$3$ ]] || die "$1 cannot be '$2'; try --help"
}

check_list() {
	check_value "$1" "$2" "($3)(,($3))*"
}

# is_chosen NAME PATTERN,...
is_chosen() {
	[[ $1 == @(${2//,/|}) ]]
}

# Prints the chosen rows, without the spaces around their fields.
chosen_rows() {
	local line
	while read -r line; do
		! is_chosen "${line%%|*}" "${1-$rows}" || echo "$line"
	done < <(sed '/^#/d; s/ *| */|/g' "$here/rows.txt")
}

check_rows() {
	local patterns pattern
	check_list --rows "$1" '[a-z0-9*-]+'
	IFS=, read -ra patterns <<<"$1"
	for pattern in "${patterns[@]}"; do
		[[ $(chosen_rows "$pattern") ]] || die "no row is named '$pattern'; try --help"
	done
}

parse_options() {
	local number='[1-9][0-9]*' nodes='' ranks=''
	while (($#)); do
		case $1 in
		--help) usage && exit ;;
		--quick) quick=yes shapes=1x1,8x1,8x8,32x1 && shift && continue ;;
		--report) runs=0 && shift && continue ;;
		--shapes) check_list "$1" "${2-}" "${number}x($number|1-$number)" && shapes=$2 ;;
		--nodes) check_list "$1" "${2-}" "$number" && nodes=$2 ;;
		--ranks) check_value "$1" "${2-}" "$number" && ranks=$2 ;;
		--rows) check_rows "${2-}" && rows=$2 ;;
		--launchers | --plugins) check_list "$1" "${2-}" "${all_launchers//,/|}" && launchers=$2 ;;
		--runs) check_value "$1" "${2-}" "$number" && runs=$2 ;;
		--minutes) check_value "$1" "${2-}" "$number" && minutes=$2 ;;
		--limit) check_value "$1" "${2-}" "$number" && limit=$2 ;;
		--settings) check_value "$1" "${2-}" '(best|default|all)' && settings=$2 ;;
		--plugin-folder) check_value "$1" "${2-}" '/.*' && plugin_folder=$2 ;;
		--output) check_value "$1" "${2-}" '.+' && output=$2 ;;
		*) die "unknown option '$1'; try --help" ;;
		esac
		shift 2
	done
	[[ ! $nodes$ranks ]] || shapes=$(sed -E "s/[0-9]+/&x${ranks:-1}/g" <<<"${nodes:-1,32}")
}
