# Clients beyond the six MPIs: where each is, and how to run it.
# tools/clients.bash installs them.

client_prefix() {
	echo "$WIREUP_CACHE/clients/$1"
}

# One that is built here runs only with this release's libraries.
built_prefix() {
	client_prefix "$1-glibc$(getconf GNU_LIBC_VERSION | cut -d ' ' -f 2)"
}

libpmix_prefix() {
	if [[ $1 == 3.2 ]]; then built_prefix libpmix3.2; else client_prefix "libpmix$1"; fi
}

# libpmix_command RELEASE: prints the words that run a program with that libpmix.
libpmix_command() {
	local home libraries plugins
	home=$(libpmix_prefix "$1")
	libraries=$home/usr/lib/$(gcc -print-multiarch)
	# These still see the machine's plugins, of which libpmix 7's zstd is extra.
	plugins="PMIX_MCA_pcompress=^zstd PMIX_MCA_mca_base_component_path=$libraries/pmix2/lib/pmix"
	[[ $1 != 4.2 ]] || plugins="PMIX_MCA_pcompress=^zstd PMIX_PKGLIBDIR=$libraries/pmix2/lib/pmix"
	case $1 in
	4.*) echo env "$plugins" LD_LIBRARY_PATH="$libraries/pmix2/lib" LD_PRELOAD="$libraries/libpmix.so.2" ;;
	7.*) echo env "$plugins" "$libraries"/ld-linux*.so.? \
		--library-path "$libraries" --preload "$libraries/libpmix.so.2" ;;
	*) echo env LD_PRELOAD="$home/lib/libpmix.so.2" ;;
	esac
}

# need_client PREFIX
need_client() {
	[[ -e $1/.complete ]] || skip "${1##*/} is not installed; ./dev needs Debian and micromamba for all clients"
}
