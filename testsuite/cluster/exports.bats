# What the installed libraries show to the programs that load them.
# sandbox: none

load harness/assert

TOP=$(realpath "$BATS_TEST_DIRNAME/../..")
PREFIX=$WIREUP_BUILD/prefix

setup() {
	[[ ! ${WIREUP_SANITIZE-} ]] || skip "a sanitizer's hooks are exported too"
}

# Less the names of symbol versions, which are absolute.
exported() {
	nm --dynamic --defined-only "$1" | awk '$2 != "A" { print $3 }' | sort
}

@test "each library has a soname with a number, and a link of that name" {
	local library soname
	for library in "$PREFIX"/lib/*.so; do
		soname=$(objdump -p "$library" | awk '$1 == "SONAME" { print $2 }')
		[[ $soname =~ ^${library##*/}\.[0-9]+$ && $PREFIX/lib/$soname -ef $library ]]
	done
}

@test "libwireup exports its header's functions, each with a version, and nothing else" {
	assert_equal "$(exported "$PREFIX/lib/libwireup.so" | sed 's/@@WIREUP_[0-9.]*$/(/')" \
		"$(grep -E '^[a-z]' "$TOP/include/wireup.h" | grep -oE '\bwireup_[a-z_]+\(' | sort)"
}

@test "the plugin exports only its hooks" {
	local name names
	names=$(exported "$PREFIX/lib/slurm/mpi_wireup.so")
	[[ $names == *mpi_p_client_prelaunch* ]]
	for name in $names; do
		grep -qE "[ *]${name}[[(;]" "$TOP/src/plugins/mpi/wireup/glue/hooks.h" || fail "it exports $name"
	done
}
