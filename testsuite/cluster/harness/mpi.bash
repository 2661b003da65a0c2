# The six MPI libraries: where each is, how to build for it, and what it needs
# to load and to use TCP. Nothing here speaks of the launcher.

# shellcheck disable=SC2034 # for those who load this file
MPIS=(openmpi4 openmpi5 mpich4 mpich5 mvapich4 impi)

# The other two are Debian's.
declare -gA CONDA_MPIS=(
	[openmpi5]=openmpi=5.0
	[mpich5]=mpich=5.0
	[mvapich4]=mvapich=4.1
	[impi]=impi_rt=2021.17
)

mpi_prefix() {
	echo "$WIREUP_CACHE/mpi/${CONDA_MPIS[$1]%=*}"
}

mpi_programs() {
	echo "$WIREUP_BUILD/testsuite/cluster/mpi/$1"
}

mpi_is_present() {
	case $1 in
	openmpi4) pkg-config --exists ompi-c ;;
	mpich4) pkg-config --exists mpich ;;
	impi) mpi_is_present mpich4 && [[ -e $(mpi_prefix impi)/.complete ]] ;;
	*) [[ -e $(mpi_prefix "$1")/.complete ]] ;;
	esac
}

# Intel's package has no headers, and shares MPICH's binary interface.
mpi_compile() {
	local flags home
	[[ ! ${CONDA_MPIS[$1]-} ]] || home=$(mpi_prefix "$1")
	case $1 in
	openmpi4) read -ra flags < <(pkg-config --cflags --libs ompi-c) ;;
	mpich4) read -ra flags < <(pkg-config --cflags --libs mpich) ;;
	impi) read -ra flags < <(pkg-config --cflags mpich) ;;
	*) flags=(-I"$home/include") ;;
	esac
	[[ $1 != mpich4 ]] || flags=("${BASH_SOURCE[0]%/*}/mpich4_finalize.c" "${flags[@]}")
	# Debian's MPICH 5 takes each rank for a node, under its own launcher too.
	[[ $1 != mpich4 || $(pkg-config --modversion mpich) != 5.* ]] || flags+=(-DKNOWS_NO_NEIGHBOURS)
	[[ ! ${home-} ]] || flags+=("$home/lib/libmpi.so" "-Wl,-rpath,$home/lib")
	gcc -std=gnu11 -D_GNU_SOURCE -g -O1 -Wall -Wextra -Werror -o "$3" "$2" "${flags[@]}"
}

# Prints the command that starts the library's own launcher.
mpi_launcher() {
	case $1 in
	openmpi4) command -v mpiexec.openmpi ;;
	mpich4) command -v mpiexec.mpich ;;
	*) echo "$(mpi_prefix "$1")/bin/mpiexec" ;;
	esac
}

# Prints NAME=VALUE lines.
mpi_environment() {
	local home
	case $1 in
	# Debian unstable's own settings keep it on loopback.
	openmpi4) printf '%s\n' OMPI_MCA_pml=ob1 OMPI_MCA_btl_tcp_if_include= ;;
	openmpi5) printf '%s\n' OMPI_MCA_pml=ob1 ;;
	mpich4) printf '%s\n' UCX_TLS=tcp,self ;;
	mpich5 | mvapich4) printf '%s\n' MPIR_CVAR_CH4_NETMOD=ofi FI_PROVIDER=tcp ;;
	impi)
		home=$(mpi_prefix impi)
		printf '%s\n' I_MPI_ROOT="$home" FI_PROVIDER_PATH="$home/lib" \
			LD_LIBRARY_PATH="$home/lib" FI_PROVIDER=tcp
		;;
	esac
}

# Debian unstable builds Slurm without its pmix plugin.
need_slurm_plugin() {
	srun --mpi=list 2>&1 | grep -qE "^(srun:)?\\s*$1\$" || skip "this Slurm has no $1 plugin"
}
