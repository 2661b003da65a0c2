# Builds out of the tree, and only what has changed.
# shellcheck disable=SC2154 # ./dev and setup.bash set the folders

# logged NAME COMMAND...: shows COMMAND's output only if it fails.
logged() {
	"${@:2}" >"$build/$1.log" 2>&1 </dev/null && return
	tail -n 60 "$build/$1.log" >&2
	die "$1 failed: all its output is in $build/$1.log"
}

run_make() {
	make -C "$build" --no-print-directory "$@"
}

make_quietly() {
	logged make run_make --silent --jobs "$(nproc)" LIBTOOLFLAGS=--silent "$@"
}

# Make would run automake too, but without adding the helpers that it lacks.
generate_configure() {
	if [[ ! -x $top/configure || ! -e $top/Makefile.in ]] ||
		[[ $(find "$top" \( -name local.mk -o -name Makefile.am -o -name configure.ac \) -newer "$top/Makefile.in") ]]; then
		logged autoreconf autoreconf --install "$top"
	fi
}

# Autotools write into the source tree, which several build folders may share.
configure_build() {
	local arguments=("$top/configure" --prefix="$prefix" --with-slurm-source="$slurm_source" --enable-werror)
	[[ ! ${WIREUP_SANITIZE-} ]] || arguments+=(SANITIZE="$(sanitizer_flags)")
	[[ ! ${PKG_CONFIG_PATH-} ]] || arguments+=(PKG_CONFIG_PATH="$PKG_CONFIG_PATH")
	{
		flock 9
		generate_configure
		if [[ ! -e $build/Makefile || $(cat "$build/configured" 2>/dev/null) != "${arguments[*]}" ]]; then
			say "configuring in $build"
			logged configure env --chdir="$build" "${arguments[@]}"
			make_quietly clean
			echo "${arguments[*]}" >"$build/configured"
		fi
		make_quietly Makefile
	} 9<"$top"
}

# The runtime must be in a process from its start. Copies of Slurm's programs
# name it, because LD_PRELOAD would pass on to the tasks.
build_sanitizer_support() {
	local harness=$top/testsuite/cluster/harness folder=$build/sanitizer program extra=()
	mkdir -p "$folder"
	# Make does not know that all it links holds this file.
	is_up_to_date "$folder/hooks.o" "$harness/sanitizer.c" || make_quietly clean
	gcc -c -fPIC -o "$folder/hooks.o" "$harness/sanitizer.c"
	[[ $WIREUP_SANITIZE != address ]] || extra=("$harness/sanitizer_fork.c")
	gcc -shared -fPIC -Wl,--wrap=clone,--wrap=sigfillset -o "$folder/hooks.so" "$folder/hooks.o" "${extra[@]}"
	for program in "${PLUGIN_LOADERS[@]}"; do
		patchelf --output "$folder/$program" "$(command -v "$program")" \
			--add-needed "$(gcc -print-file-name="lib${WIREUP_SANITIZE:0:1}san.so")"
		patchelf --add-needed "$folder/hooks.so" "$folder/$program"
	done
}

build_product() {
	configure_build
	[[ ! ${WIREUP_SANITIZE-} ]] || build_sanitizer_support
	say "building"
	make_quietly install
}

is_up_to_date() {
	local input
	for input in "${@:2}"; do
		[[ $1 -nt $input ]] || return
	done
}

# Builds each MPI test program once for each library that is here. The programs
# name their library's folder, so a new cache makes them all out of date.
build_mpi_programs() {
	local folder=$top/testsuite/cluster mpi source program
	[[ $(cat "$build/cache-used" 2>/dev/null) == "$cache" ]] || echo "$cache" >"$build/cache-used"
	for mpi in "${MPIS[@]}"; do
		mpi_is_present "$mpi" || continue
		mkdir -p "$(mpi_programs "$mpi")"
		for source in "$folder"/mpi/*.c; do
			program=$(mpi_programs "$mpi")/$(basename "$source" .c)
			is_up_to_date "$program" "$source" "$folder"/mpi/*.h "$folder"/harness/mpi* "$build/cache-used" ||
				mpi_compile "$mpi" "$source" "$program" || die "cannot build $source for $mpi"
		done
	done
}
