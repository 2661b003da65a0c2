# GASPI as its users meet it: programs built against the installed files, and gaspi_run.
# sandbox: --nodes 3
# shellcheck disable=SC2016 # the ranks expand them

load wireup

SOURCES=$BATS_TEST_DIRNAME/gaspi-users

# build COMPILER SOURCE OUTPUT [FLAG]...
build() {
	local flags
	[[ ! ${WIREUP_SANITIZE-} ]] || skip "the program would need the sanitizer too"
	read -ra flags < <(PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig pkg-config --cflags --libs GPI2)
	"$1" -Wall -Werror -o "$3" "${@:4}" "$2" "${flags[@]}" -Wl,-rpath,"$PREFIX/lib"
}

# What examples/halo.c prints on so many ranks, from one array.
expected_heat() {
	awk -v ranks="$1" 'BEGIN {
		n = 16 * ranks; cell[0] = 1000
		for (step = 0; step < 200; step++) {
			for (i = 0; i < n; i++) old[i] = cell[i]
			for (i = 0; i < n; i++) cell[i] = (old[(i + n - 1) % n] + 2 * old[i] + old[(i + 1) % n]) / 4
		}
		for (i = 0; i < n; i++) heat[int(i / 16)] += cell[i]
		for (i = 0; i < ranks; i++) printf "rank %d holds %.3f of 1000.000\n", i, heat[i]
	}'
}

@test "the halo example computes what one process would, within a node and across two" {
	local shape expected
	build gcc "$PREFIX/share/doc/wireup/examples/halo.c" halo
	for shape in 1:1 1:3 2:4; do
		run srun --mpi=wireup -N"${shape%:*}" -n"${shape#*:}" ./halo
		assert_success
		mapfile -t expected < <(expected_heat "${shape#*:}")
		assert_lines "${expected[@]}"
	done
}

@test "each call of the headers has a weak name and a profiling name, and only Fortran's are exported besides" {
	[[ ! ${WIREUP_SANITIZE-} ]] || skip "a sanitizer's hooks are exported too"
	assert_equal "$(nm -D --defined-only --without-symbol-versions "$PREFIX/lib/libGPI2.so" |
		awk '$2 != "A" && $3 !~ /^gaspi_(fortran_|error_str_$)/ { print $2, $3 }' | sort)" \
		"$(grep -ohP '\bgaspi_\w+(?=\()' "$PREFIX"/include/*GASPI*.h | sed 's/.*/W &\nT p&/' | sort)"
}

@test "a profiler in C++ sees the program's calls, and none of the library's own" {
	build gcc "$TOP/examples/halo.c" halo
	build g++ "$SOURCES/profiler.c" profiler.so -shared -fPIC -pedantic
	run srun --mpi=wireup -n2 env LD_PRELOAD="$PWD/profiler.so" ./halo
	assert_success
	assert_matches '^400 writes, 0 barriers$' 2
}

@test "teams of threads meet, also across ranks and after timeouts" {
	build gcc "$SOURCES/team.c" team
	run srun --mpi=wireup -n2 ./team
	assert_success
	assert_lines 'rank 0 passed' 'rank 1 passed'
}

@test "the clocks agree, each error has its own text, and the version is pkg-config's" {
	build gcc "$SOURCES/host.c" host
	run as_user ./host
	assert_success
	assert_matches '^may run on CPUs( [0-9]+)+$' 1
	assert_matches '^barriers 0$' 1
	assert_equal "${lines[1]}" "$(pkg-config --modversion "$PREFIX/lib/pkgconfig/GPI2.pc")"
}

@test "a Fortran program runs" {
	build gfortran "$SOURCES/ring.f90" ring
	run srun --mpi=wireup -N2 -n3 ./ring
	assert_success
	assert_lines '[0] 100%s passed' '[1] 100%s passed' '[2] 100%s passed'
}

@test "Fortran's constants and its configuration's size are C's" {
	local names
	mapfile -t names < <(grep -oP '\bGASPI_[A-Z_]+\b' "$PREFIX/include/GASPI_types.h" | sort -u)
	((${#names[@]} > 50))
	{
		echo 'use gaspi; implicit none; type(gaspi_config_t) :: config'
		printf "print '(i0)', %s\n" "${names[@]}" 'c_sizeof(config)'
		echo end
	} >constants.f90
	{
		printf '#include <%s>\n' GASPI.h stdio.h
		echo 'int main(void) {'
		printf 'printf("%%ld\\n", (long)%s);' "${names[@]}" 'sizeof(gaspi_config_t)'
		echo '}'
	} >constants.c
	build gfortran constants.f90 in-fortran
	build gcc constants.c in-c
	assert_equal "$(./in-fortran)" "$(./in-c)"
}

@test "gaspi_run puts each rank on the node of its line, however the file was typed" {
	printf '\xef\xbb\xbf# ranks\r\n n3 \r\n\r\nn1 # two\nn3\nn2' >'my machines'
	run as_user gaspi_run -m 'my machines' sh -c 'echo $PMIX_RANK $SLURMD_NODENAME'
	assert_success
	assert_lines '0 n3' '1 n1' '2 n3' '3 n2'
	run as_user salloc --quiet --exclusive -N3 gaspi_run --machinefile 'my machines' --nodes 3 --ping sh -c 'echo $PMIX_RANK $SLURMD_NODENAME'
	assert_success
	assert_lines '0 n3' '1 n1' '2 n3'
}

@test "gaspi_run gives rank 0 its own program, all their arguments as typed, and returns their status" {
	printf '#!/bin/sh\necho "${0##*/} $PMIX_RANK$(printf " <%%s>" "$@")"' | tee "it's first" >other
	chmod +x "it's first" other
	run as_user gaspi_run -n 2 -b "it's first" other -n '' : 'a  $(b)' '*'
	assert_success
	assert_lines "it's first 0 <-n> <> <:> <a  \$(b)> <*>" 'other 1 <-n> <> <:> <a  $(b)> <*>'
	run as_user gaspi_run -n 1 -N sh -c 'echo "$GASPI_SET_NUMA_SOCKET $SLURM_CPU_BIND_TYPE"; exit 7'
	assert_status 7
	assert_contains '1 ldoms'
}

@test "gaspi_run says what is wrong with its command line" {
	local arguments message
	echo n1 >one && echo 'n1 slots=2' >slots && echo >empty
	while IFS='|' read -r arguments message; do
		# shellcheck disable=SC2086 # several words
		run gaspi_run $arguments
		assert_status 2
		assert_contains "gaspi_run: $message"
	done <<-'EOT'
		-n 2|no program to run
		-n|-n needs a value
		-n 0 true|-n needs a number of ranks, not '0'
		-x true|unknown option '-x'
		-n 1 missing|cannot run 'missing'
		-n 1 -b one true|cannot run 'one'
		-m missing true|cannot read the machine file 'missing'
		-m empty true|'empty' names no node
		-m slots true|line 1 of 'slots' is not one node's name
		-m one -n 2 true|2 ranks need as many lines, and 'one' has 1
	EOT
}
