# Follows the admin's guide in bare Debian roots: see testsuite/slow/packages.
# shellcheck disable=SC2154 # ./dev sets the folders

# packages [PART]...: a part is a .bats file there.
packages() {
	local folder=$top/testsuite/slow/packages files=() part file suite
	for part; do
		[[ -f $folder/$part.bats ]] || die "no part '$part': there are $(basename -a -s .bats "$folder"/*.bats | xargs)"
		files+=("$folder/$part.bats")
	done
	(($#)) || files=("$folder"/*.bats)
	set_up build
	apt_install bats git
	build_product
	for suite in bookworm trixie; do
		make_root $suite "$cache/roots/bare-$suite"
	done
	for file in "${files[@]}"; do
		run_cluster_file "$file"
	done
	summarize
}
