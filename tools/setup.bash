# Installs what ./dev needs and the machine lacks.
# shellcheck disable=SC2154 # ./dev sets the folders

# What needs it, Debian's package, and how to find it on another distribution:
# a command, a pkg-config module (.pc) or a header (.h).
requirements() {
	cat <<-'EOT'
		build gcc gcc
		build gfortran gfortran
		build libc6-dev stdio.h
		build make make
		build autoconf autoreconf
		build automake automake
		build libtool libtoolize
		build pkgconf pkg-config
		build dpkg-dev -
		build iproute2 ip
		build procps pkill
		build munge munged
		build slurmctld slurmctld
		build slurmd slurmd
		build slurm-client srun
		build libslurm-dev slurm/slurm.h
		build libpmi2-0-dev slurm/pmi2.h
		build libpmix-dev pmix.pc
		build libfabric-dev libfabric.pc
		build libsodium-dev libsodium.pc
		build libhwloc-dev hwloc.pc
		build libjson-c-dev json-c.pc
		build libseccomp-dev libseccomp.pc
		build uthash-dev uthash.h
		build libelf-dev libelf.pc
		build lowdown lowdown
		build check check.pc
		build openmpi-bin -
		build libopenmpi-dev ompi-c.pc
		test mpich -
		test python3-mpi4py -
		test libmpich-dev -
		test bats bats
		test bubblewrap bwrap
		test crun crun
		test g++ g++
		test hwloc-nox hwloc-calc
		test jq jq
		test man-db man
		test nftables nft
		test patchelf patchelf
		test libpmi0-dev slurm/pmi.h
		test strace strace
		bench libfabric-bin fi_pingpong
		bench gnuplot-nox gnuplot
		scale vde-switch vde_switch
		scale vde-wirefilter wirefilter
		fuzz clang clang
		fuzz libclang-rt-dev -
		lint libmpich-dev -
		lint git git
		lint clang-format clang-format
		lint clang-tidy clang-tidy
		lint shellcheck shellcheck
	EOT
}

on_debian() {
	grep -qx 'ID=debian' /etc/os-release 2>/dev/null
}

is_installed() {
	[[ $(dpkg-query --show --showformat '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

can_find() {
	case $1 in
	-) true ;;
	*.pc) pkg-config --exists "${1%.pc}" ;;
	*.h) gcc -E -include "$1" - </dev/null ;;
	*) command -v "$1" ;;
	esac >/dev/null 2>&1
}

missing_packages() {
	local purpose package sign
	while read -r purpose package sign; do
		[[ " $* " == *" $purpose "* ]] || continue
		if on_debian; then
			is_installed "$package" || echo "$package"
		else
			can_find "$sign" || echo "$sign (Debian's $package)"
		fi
	done < <(requirements) | sort -u
}

# The sandbox starts its own daemons: those of packages that we added stay off.
stop_daemons() {
	local package
	for package; do
		[[ $package =~ ^(munge|slurmd|slurmctld)$ ]] || continue
		as_root invoke-rc.d --quiet "$package" stop || true
		as_root update-rc.d "$package" disable
	done
}

install_packages() {
	local missing
	mapfile -t missing < <(missing_packages "$@")
	((${#missing[@]})) || return 0
	on_debian || die "please install what provides:$(printf '\n  %s' "${missing[@]}")"
	apt_install "${missing[@]}"
}

# Takes Debian's names, for the commands that work only there.
apt_install() {
	local package missing=()
	for package; do is_installed "$package" || missing+=("$package"); done
	((${#missing[@]})) || return 0
	say "installing with apt: ${missing[*]}"
	as_root apt-get -qq update || say "some of apt's sources did not answer; going on"
	as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install \
		--no-install-recommends "${missing[@]}" </dev/null >"$build/apt.log" ||
		die "apt failed: see $build/apt.log"
	stop_daemons "${missing[@]}"
}

# Sets $slurm_source.
# shellcheck disable=SC2034
find_slurm_source() {
	if [[ ${WIREUP_SLURM_SOURCE-} ]]; then
		slurm_source=$(realpath "$WIREUP_SLURM_SOURCE")
		return
	fi
	on_debian || die "please set WIREUP_SLURM_SOURCE to the source tree of the installed Slurm"
	[[ $(debian_mirror) ]] || as_root apt-get -qq update
	slurm_source=$("$top/tools/get-slurm-source" "$cache") ||
		die "set WIREUP_SLURM_SOURCE to the source tree of the installed Slurm"
}

# conda_install FOLDER SPEC...: the stamp comes last, so an interrupted install
# is done again. Without micromamba it only says so.
conda_install() {
	[[ ! -e $1/.complete ]] || return 0
	if ! command -v micromamba >/dev/null; then
		say "no micromamba on the path: the tests that need ${*:2} will be skipped"
		return
	fi
	say "installing from conda-forge: ${*:2} into $1"
	rm -rf "$1"
	micromamba create --yes --prefix "$1" --override-channels --channel conda-forge \
		"${@:2}" </dev/null >"$build/conda.log" 2>&1 ||
		die "micromamba failed: see $build/conda.log"
	touch "$1/.complete"
}

install_conda_mpis() {
	local mpi
	for mpi in "${MPIS[@]}"; do
		[[ ! ${CONDA_MPIS[$mpi]-} ]] || conda_install "$(mpi_prefix "$mpi")" "${CONDA_MPIS[$mpi]}"
	done
}

# set_up PURPOSE...: "build", "test", "bench", "fuzz" or "lint".
set_up() {
	mkdir -p "$build" "$cache"
	{
		flock 9
		install_packages "$@"
		find_slurm_source
		[[ " $* " != *" test "* ]] || install_conda_mpis
		[[ " $* " != *" test "* ]] || conda_install "$cache/apptainer" apptainer
	} 9<"$cache"
}
