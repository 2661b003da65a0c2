# Builds and tests wireup on each supported pair of Slurm and PMIx.
# shellcheck disable=SC2154 # ./dev sets the folders

readonly matrix_cells=(debian12 debian13 unstable pmix6)
declare -rA suite_of=([debian12]=bookworm [debian13]=trixie [unstable]=sid [pmix6]=trixie)

# Each cell has its own copy of the source, which its own autotools write into.
copy_source() {
	mkdir -p "$1"
	as_root rsync --archive --delete --exclude /.git --filter ':- .gitignore' "$top/" "$1/"
}

# conda-forge has the library alone. It keeps the binary interface of PMIx 5,
# so the root's headers serve.
describe_pmix6() {
	local folder=$cache/pmix6/pkgconfig
	mkdir -p "$folder"
	cat >"$folder/pmix.pc" <<-EOT
		Name: pmix
		Description: conda-forge's libpmix, with Debian's headers
		Version: 6.1.0
		Cflags: -I/usr/lib/$(gcc -print-multiarch)/pmix2/include
		Libs: -L$cache/pmix6/lib -Wl,-rpath,$cache/pmix6/lib -lpmix
	EOT
}

# run_cell CELL ARGUMENT...: runs ./dev there, with those arguments.
run_cell() {
	local root=$cache/roots/${suite_of[$1]} folder=$build/matrix/$1 settings=()
	local shares=(--share "$cache" --share "$folder")
	make_root "${suite_of[$1]}" "$root"
	copy_source "$folder"
	if [[ $1 == pmix6 ]]; then
		conda_install "$cache/pmix6" libpmix=6.1
		[[ -e $cache/pmix6/.complete ]] || return 0
		describe_pmix6
		settings=(PKG_CONFIG_PATH="$cache/pmix6/pkgconfig")
	fi
	if [[ ${WIREUP_SLURM_SOURCE-} ]]; then
		shares+=(--share "$WIREUP_SLURM_SOURCE")
		settings+=(WIREUP_SLURM_SOURCE="$WIREUP_SLURM_SOURCE")
	fi
	in_root "$root" "${shares[@]}" env --chdir="$folder" \
		WIREUP_CACHE="$cache" SLOWDOWN="${SLOWDOWN-}" "${settings[@]}" "${@:2}"
}

test_cell() {
	local line closing=''
	printf '\n### %s\n' "$1"
	while IFS= read -r line; do
		[[ $line =~ ^[0-9]+\ passed, ]] && closing=$line && continue
		echo "$line"
	done < <(run_cell "$1" ./dev test unit cluster releases thousand </dev/null 2>&1)
	if [[ $closing == *', 0 failed'* ]]; then
		record "ok - $1: $closing"
	else
		record "not ok - $1: ${closing:-the tests did not run}"
	fi
}

# That Slurm need not be installed, nor built.
compile_for() {
	local folder=$build/matrix/source tree
	tree=$(realpath -e -- "$1") || die "no folder '$1'"
	rm -rf "$folder"
	mkdir -p "$folder"
	if (cd "$folder" && "$top/configure" --without-slurm --with-slurm-source="$tree" --enable-werror &&
		make --jobs "$(nproc)" compile-for-slurm) >"$folder.log" 2>&1; then
		record "ok - compiles for Slurm $(sed -n 's/^SLURM_VERSION = //p' "$folder/Makefile")"
	else
		tail -n 20 "$folder.log"
		record "not ok - compiles against $tree"
	fi
}

compile_for_each() {
	local tree
	(($#)) || die "--source takes source trees of Slurm"
	set_up build
	generate_configure
	for tree; do compile_for "$tree"; done
	summarize
}

matrix() {
	local cells=() cell
	# shellcheck disable=SC2034 # for the summary
	section=matrix
	if [[ ${1-} == --source ]]; then
		compile_for_each "${@:2}"
		return
	fi
	while (($#)) && [[ $1 != -- ]]; do
		[[ ${suite_of[$1]-} ]] || die "no cell '$1': there are ${matrix_cells[*]}"
		cells+=("$1")
		shift
	done
	((${#cells[@]})) || cells=("${matrix_cells[@]}")
	mkdir -p "$build" "$cache"
	apt_install rsync
	install_conda_mpis
	for cell in "${cells[@]}"; do
		if (($#)); then run_cell "$cell" "${@:2}"; else test_cell "$cell"; fi
	done
	(($#)) || summarize
}
