# configure finds the installed Slurm, and builds for no other.
# sandbox: none
# shellcheck disable=SC2154 # bats sets $output

load harness/assert

TOP=$(realpath "$BATS_TEST_DIRNAME/../..")

built_with() {
	sed -n "s/^$1 = //p" "$WIREUP_BUILD/Makefile"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return 1
	VERSION=$(built_with SLURM_VERSION)
	NEXT=${VERSION%.*}.$((${VERSION##*.} + 1))
	SOURCE=$(built_with SLURM_SOURCE)
}

configure() {
	run "$TOP/configure" --cache-file="$BATS_FILE_TMPDIR/cache" --no-create "$@"
}

chosen() {
	sed -n "s/^$1='\(.*\)'$/\1/p" config.log
}

# make_tree VERSION
make_tree() {
	mkdir -p tree/src/common
	touch tree/src/common/eio.h
	ln -s "$SOURCE/slurm" tree/
	printf '  Version:\t%s\n' "$1" >tree/META
}

# make_prefix HEADERS PROGRAMS: a Slurm in its own prefix, of these versions.
make_prefix() {
	mkdir -p own/{include/slurm,bin,sbin,lib64/slurm}
	awk -F. '{ printf "#define SLURM_VERSION_NUMBER 0x%02x%02x%02x\n", $1, $2, $3 }' \
		<<<"$1" >own/include/slurm/slurm_version.h
	gcc -shared -o own/lib64/slurm/libslurmfull.so -x c - <<<"const char *version(void) { return \"slurm $2\"; }"
	cp own/lib64/slurm/libslurmfull.so own/lib64/libslurm.so
	gcc -o own/bin/srun -include stdio.h -x c - -L own/lib64/slurm -Wl,-rpath,"$PWD/own/lib64/slurm" -lslurmfull \
		<<<'const char *version(void); int main(void) { return puts(version()) < 0; }'
	cp own/bin/srun own/sbin/slurmd
}

@test "it finds the installed Slurm's release and plugin folder" {
	configure --with-slurm-source="$SOURCE" --with-slurm-plugin-dir
	assert_success
	assert_equal "$(chosen SLURM_VERSION)" "$(slurmd -V | cut -d ' ' -f 2)"
	[[ -e $(chosen slurmplugindir)/mpi_pmi2.so ]]
}

@test "it refuses the source of the next micro release, and says how to get the right one" {
	make_tree "$NEXT"
	configure --with-slurm-source=tree
	assert_failure
	assert_contains "tree is the source of Slurm $NEXT, but $VERSION is installed"
	assert_contains tools/get-slurm-source
	assert_contains "/slurm-$VERSION.tar.bz2"
}

@test "it refuses no source, and a folder that is none" {
	configure
	assert_failure
	assert_contains "must name the source tree of Slurm $VERSION. To get it"
	configure --with-slurm-source=/usr
	assert_failure
	assert_contains '/usr is not a source tree of Slurm'
}

@test "it finds a Slurm in its own prefix, by the path or by name" {
	make_tree 23.02.10
	make_prefix 23.02.10 23.02.10
	PATH=$PWD/own/bin:$PATH configure --with-slurm-source=tree --with-slurm-plugin-dir
	assert_success
	assert_equal "$(chosen slurmplugindir)" "$PWD/own/lib64/slurm"
	assert_equal "$(chosen SLURM_LIBS)" "-L$PWD/own/lib64 -Wl,-rpath,$PWD/own/lib64 -lslurm"
	configure --with-slurm="$PWD/own/" --with-slurm-source=tree
	assert_success
	assert_equal "$(chosen SLURM_VERSION)" 23.02.10
}

@test "it refuses headers of another release than the programs" {
	make_tree 23.02.10
	make_prefix 23.02.10 23.02.11
	configure --with-slurm="$PWD/own" --with-slurm-source=tree
	assert_failure
	assert_contains "own/bin/srun is of Slurm 23.02.11, but the installed headers are of 23.02.10"
}

@test "--without-slurm takes the release from the source tree" {
	make_tree 25.05.9
	configure --without-slurm --with-slurm-source=tree
	assert_success
	grep -qx '#define SLURM_VERSION_NUMBER 0x190509' slurm-api/slurm/slurm_version.h
}
