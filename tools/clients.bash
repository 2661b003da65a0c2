# Installs the clients that the machine's own Debian release lacks. A .bats
# file's "# needs:" line names the function that it needs.
# shellcheck disable=SC2154 # ./dev sets the folders

source "$top/testsuite/cluster/harness/clients.bash"

# suite_apt SUITE FOLDER ARGUMENT...: apt-get on another release, as if nothing
# were installed, with its lists and its downloads in FOLDER.
suite_apt() {
	local kind=deb apt=(apt-get -qq -o Dir::Etc::SourceList="$2/sources.list" -o Dir::Etc::SourceParts="$2/none"
		-o Dir::State::Lists="$2/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$2"
		-o APT::Sandbox::User="$(id -un)" -o Acquire::Check-Valid-Until=false)
	[[ $3 != source ]] || kind=deb-src
	mkdir -p "$2"/{lists/partial,archives/partial,none}
	echo "$kind [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(debian_mirror) $1 main" >"$2/sources.list"
	(cd "$2" && "${apt[@]}" update && "${apt[@]}" "${@:3}")
}

# from_debian PREFIX FUNCTION SUITE ARGUMENT...: has suite_apt fetch into a
# scratch folder, and calls FUNCTION with PREFIX and that folder.
from_debian() {
	local work=$1.partial
	on_debian && [[ ! -e $1/.complete ]] || return 0
	say "making $1 from Debian $3"
	rm -rf "$1" "$work"
	logged "${1##*/}-apt" suite_apt "$3" "$work" "${@:4}"
	logged "${1##*/}" "$2" "$1" "$work"
	rm -rf "$work"
	touch "$1/.complete"
}

unpack_packages() {
	mkdir "$1" && find "$2" -name '*.deb' -print0 | xargs -0 -I PACKAGE dpkg --extract PACKAGE "$1"
}

build_bundled_libpmix() {
	env --chdir="$2" "$2"/openmpi-*/opal/mca/pmix/pmix3x/pmix/configure --prefix="$1" \
		--disable-{dependency-tracking,man-pages,pmi-backward-compatibility} CFLAGS='-O0 -w' &&
		make -C "$2" --jobs "$(nproc)" install
}

# The small datatype engine saves most of the time. It lacks a function that
# only GPUs call. The list of libraries would be that of a static libfabric.
build_pmix_mpich() {
	env --chdir="$2" "$2"/mpich-*/configure --prefix="$1" --with-pm=none \
		--with-pmi=pmix --with-pmix="/usr/lib/$(gcc -print-multiarch)/pmix2" \
		--with-device=ch4:ofi --with-libfabric=/usr --with-hwloc=/usr --with-datatype-engine=dataloop \
		--enable-fast=O0,ndebug --disable-{static,fortran,cxx,romio,dependency-tracking} \
		CFLAGS=-Wno-int-conversion &&
		make -C "$2" --jobs "$(nproc)" install \
			external_libs='-lhwloc -lpmix -lfabric -Wl,--defsym=MPIR_Typerep_test=MPIR_Typerep_wait'
}

install_libpmix_releases() {
	from_debian "$(libpmix_prefix 3.2)" build_bundled_libpmix bookworm source openmpi
	from_debian "$(libpmix_prefix 4.0)" unpack_packages bullseye download libpmix2
	from_debian "$(libpmix_prefix 4.2)" unpack_packages bookworm download libpmix2
	conda_install "$(libpmix_prefix 5.0)" libpmix=5.0
	conda_install "$(libpmix_prefix 6.1)" libpmix=6.1
	# With its own libc, and all else that it needs.
	from_debian "$(libpmix_prefix 7.0)" unpack_packages sid \
		install --download-only --no-install-recommends libpmix2t64
	# It has libpmix 3 built in.
	conda_install "$(client_prefix openmpi4.1)" 'openmpi=4.1=h*'
}

# No Debian release builds MPICH so. Debian 13's chooses its protocol as it
# starts, and so must pass over the one that wireup suggests.
install_pmix_mpich() {
	apt_install g++
	from_debian "$(built_prefix mpich-pmix)" build_pmix_mpich trixie source mpich
}

# install_needs_of FILE
install_needs_of() {
	local need needs
	read -ra needs <<<"$(sed -n 's/^# needs://p' "$1")"
	((${#needs[@]})) || return 0
	mkdir -p "$cache/clients"
	{
		flock 9
		for need in "${needs[@]}"; do "$need"; done
	} 9<"$cache/clients"
}
