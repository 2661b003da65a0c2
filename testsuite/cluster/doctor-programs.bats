# What wireup doctor predicts of a program, against what the program then does.
# sandbox: --nodes 1

load doctor

# Sets $spoken to what one rank's system calls show.
watch_rank() {
	run srun --mpi=wireup -n1 strace -f -o calls -s 64 -e trace=write,sendto,connect "$@"
	spoken=none
	! grep -q 'connect(.*inet_addr("10.77.254.1")' calls || spoken="Slurm's own"
	! grep -q '"wireup\.[0-9]*\.[0-9]*\\0\|native\\0' calls || spoken=PMIx
	! grep -q 'cmd=init pmi_version=1' calls || spoken=PMI-1
	! grep -q 'cmd=init pmi_version=2' calls || spoken=PMI-2
}

# predicts MPI PROTOCOL PROGRAM: the doctor says so, and it is so.
predicts() {
	doctor "$3"
	assert_success
	assert_matches "^ok +mpi +$1" 1
	assert_matches '^[a-zA-Z]+ +protocol ' 1
	assert_matches "^(ok|warning) +protocol +$2(,|$)" 1
	watch_rank "${@:3}"
	assert_success
	assert_equal "$spoken" "$2"
}

# foresees_failure REGEX PROGRAM
# shellcheck disable=SC2016 # for the task
foresees_failure() {
	doctor "$2"
	assert_findings "PROBLEM $1"
	run srun --mpi=wireup -n1 sh -c '"$0" || exit 1' "$2"
	assert_failure
}

world_speaks() {
	predicts "$1" "$2" "$MPI_PROGRAMS/world"
}

# compile NAME BODY GCC_OPTION...: with no sanitizer, under which a static MPICH crashes.
compile() {
	printf '%s\n' "$2" | command gcc -w -o "$1" -xc - -xnone "${@:3}"
}

PMI2_CLIENT='#include <slurm/pmi2.h>
int main() { int n; return PMI2_Init(&n, &n, &n, &n) || PMI2_Finalize(); }'
MPI_USER='#include <mpi.h>
int work() { return MPI_Init(0, 0) || MPI_Finalize(); }'

@test "Open MPI 4" { use_mpi openmpi4 && world_speaks 'Open MPI [0-9]' PMIx; }
@test "Open MPI 5" { use_mpi openmpi5 && world_speaks 'Open MPI 5.0' PMIx; }
@test "MPICH 4" { use_mpi mpich4 && world_speaks 'MPICH( [0-9.]+)?, from' PMI-1; }

@test "MPICH 5, also when told to speak what it lacks" {
	use_mpi mpich5
	world_speaks 'MPICH 5.0' PMI-1
	MPIR_CVAR_PMI_VERSION=2 foresees_failure 'protocol none: MPI_Init fails' "$MPI_PROGRAMS/world"
}

@test "MVAPICH follows its variable, and what the step is offered" {
	use_mpi mvapich4
	world_speaks 'MVAPICH 4.1' PMI-1
	MPIR_CVAR_PMI_VERSION=x world_speaks MVAPICH PMI-2
	WIREUP_PROTOCOLS=pmi2 world_speaks MVAPICH PMI-2
}

@test "Intel MPI follows I_MPI_PMI_LIBRARY" {
	use_mpi impi
	world_speaks 'Intel MPI, from' PMI-1
	I_MPI_PMI_LIBRARY=libpmi2.so.0 world_speaks 'Intel MPI' PMI-2
	I_MPI_PMI_LIBRARY=libpmix.so.2 world_speaks 'Intel MPI' PMIx
	I_MPI_PMI_LIBRARY=/none/libpmi2.so world_speaks 'Intel MPI' PMI-1
}

@test "LD_LIBRARY_PATH swaps one MPI for another" {
	use_mpi mpich5
	patchelf --remove-rpath --output world "$MPI_PROGRAMS/world"
	chmod +x world
	use_mpi impi
	predicts 'Intel MPI' PMI-1 ./world
}

@test "a library is missing only if the loader misses it" {
	compile app "$PMI2_CLIENT" -lpmi2
	# The loader's cache has no such name.
	patchelf --replace-needed libpmi2.so.0 libpmi2.so.0.0.0 app
	doctor ./app
	assert_findings
	assert_matches '^ok +protocol +PMI-2, through /.*/libpmi2.so.0.0.0$' 1
	patchelf --add-needed libgone.so.1 app
	foresees_failure 'mpi ./app needs libgone.so.1, which is not found' ./app
}

@test "an MPI behind another library, found by \$ORIGIN" {
	use_mpi openmpi4
	mkdir lib
	# shellcheck disable=SC2046 # the flags are words
	compile lib/libsolver.so "$MPI_USER" -shared -fPIC $(pkg-config --cflags --libs ompi-c)
	# shellcheck disable=SC2016 # for the loader
	compile app 'int work(); int main() { return work(); }' -Llib -lsolver '-Wl,-rpath,$ORIGIN/lib'
	predicts 'Open MPI .*, by way of libsolver.so$' PMIx ./app
}

@test "a stripped program with MPICH linked into it" {
	local folder
	use_mpi mpich4
	folder=$(pkg-config --variable=libdir mpich)
	[[ -e $folder/libmpich.a ]] || skip "this MPICH has no static library"
	# shellcheck disable=SC2046 # the flags are words
	compile app "$MPI_USER int main() { return work(); }" -s -fno-lto $(pkg-config --cflags mpich) "$folder/libmpich.a" \
		$(ldd "$folder/libmpich.so" | awk '$3 ~ /^\// { print $3 }') -lm
	predicts 'MPICH, linked into ./app$' PMI-1 ./app
}

@test "libpmi2, shared or linked in" {
	compile shared "$PMI2_CLIENT" -lpmi2
	predicts 'none is linked' PMI-2 ./shared
	compile static "$PMI2_CLIENT" -s -l:libpmi2.a
	predicts 'none is linked' PMI-2 ./static
	WIREUP_PROTOCOLS=pmix foresees_failure 'protocol PMI-2, but steps are offered only pmix' ./shared
}

@test "Slurm's libpmi bypasses the plugin" {
	compile app '#include <slurm/pmi.h>
		int main() { int n; return PMI_Init(&n) || PMI_Barrier() || PMI_Finalize(); }' -lpmi
	predicts 'none is linked' "Slurm's own" ./app
	doctor ./app
	assert_findings 'warning protocol .*bypasses any plugin'
}

@test "libwireup" {
	predicts "libwireup, from $PREFIX/lib" PMIx "${SERVER%/*}/wireup-ping" ping
}

@test "a program without MPI, and a script, which are not run" {
	predicts 'none is linked' none true
	printf '#! /bin/sh\ntouch ran\n' >script
	compile libaudit.so 'int creat(const char *, unsigned); __attribute__((constructor)) void run() { creat("ran", 0644); }' -shared -fPIC
	compile app 'int main() {}' -Wl,--no-as-needed,--audit="$PWD/libaudit.so" "$PWD/libaudit.so"
	chmod +x script
	doctor ./script
	assert_findings
	assert_matches '^ok +mpi +./script is a script, for /bin/sh$' 1
	doctor ./app
	assert_findings
	[[ ! -e ran ]]
}

@test "what is no program is refused, and its name stays text" {
	mkfifo pipe
	head -c 300 /bin/true >short
	doctor ./pipe
	assert_findings 'PROBLEM mpi ./pipe is neither a program nor a script'
	doctor ./short
	assert_findings 'PROBLEM mpi ./short is neither'
	LC_ALL=C.UTF-8 doctor $'./größe \e[2J\n\xc2\x9b\xe2\x80\xae%s'
	assert_findings 'PROBLEM mpi cannot read ./größe \\x1b\[2J\\x0a\\xc2\\x9b\\xe2\\x80\\xae%s: No such'
}

@test "a variable that the step would ignore is named" {
	WIREUP_PROTOCOLS=pmi3 doctor true
	assert_findings 'warning settings ignoring WIREUP_PROTOCOLS=pmi3'
}
