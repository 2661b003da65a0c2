# The linters. Each takes files, and checks those that it understands.
# shellcheck disable=SC2154 # ./dev sets the folders

readonly linters=(clang_format shellcheck clang_tidy)

# Tracked files, and new ones that git does not ignore.
project_files() {
	local file
	while read -r file; do
		[[ ! -f $top/$file || $top/$file == "$build"/* ]] || echo "$top/$file"
	done < <(git -c safe.directory="$top" -C "$top" ls-files --cached --others --exclude-standard)
}

lint_clang_format() {
	printf '%s\n' "$@" | sed -n '/\.[ch]$/p' | xargs -r -d '\n' clang-format --dry-run --Werror
}

lint_shellcheck() {
	local file
	for file; do
		if [[ $file =~ \.(bash|bats|sh)$ ]] || head -c 40 "$file" | grep -qE '^#!.*[/ ](ba)?sh\b'; then
			echo "$file"
		fi
	done | (cd "$top" && xargs -r -d '\n' shellcheck)
}

# Prints the commands with which make would compile the given files.
compile_commands() {
	local unit_programs
	read -ra unit_programs < <(run_make --silent list-tests)
	run_make --dry-run V=1 "${@/#/--what-if=}" all check-programs "${unit_programs[@]}" "$fuzzer" | grep -e ' -c -o '
}

# tidy_file FILE COMMANDS: a file that make does not build is an MPI program.
tidy_file() {
	local line flags
	line=$(grep -m 1 -E "[\`/ ]${1#"$top/"}( |$)" <<<"$2") || true
	if [[ $line ]]; then
		line=${line#*--mode=compile }
		line=${line#* }
		line=${line%% -c -o *}
		eval "flags=(${line%% -MT *})" # make's output is shell text
	else
		read -ra flags <<<"-D_GNU_SOURCE -I$top/include $(pkg-config --cflags mpich ompi-c)"
	fi
	(cd "$build" && clang-tidy --quiet --header-filter="^$top/" "$1" -- "${flags[@]}" -Wno-unknown-warning-option 2>&1) |
		sed '/^[0-9]* warnings\{0,1\} generated\.$/d'
}

lint_clang_tidy() {
	local sources commands source running=0 status=0
	mapfile -t sources < <(printf '%s\n' "$@" | grep '\.c$')
	((${#sources[@]})) || return 0
	commands=$(compile_commands "${sources[@]}") || true
	for source in "${sources[@]}"; do
		tidy_file "$source" "$commands" &
		((++running < $(nproc))) && continue
		wait -n || status=1
		((running--))
	done
	while ((running--)); do wait -n || status=1; done
	return $status
}

# Counts each linter as one test.
run_linters() {
	local files=("$@") linter
	(($#)) || mapfile -t files < <(project_files)
	((${#files[@]})) || die "no files to lint: is $top a git checkout?"
	for linter in "${linters[@]}"; do
		if "lint_$linter" "${files[@]}"; then
			record "ok - ${linter/_/-}"
		else
			record "not ok - ${linter/_/-}"
		fi
	done
}

lint() {
	local file files=()
	for file; do
		[[ -f $file ]] || die "no file '$file'"
		files+=("$(realpath "$file")")
	done
	set_up build lint
	configure_build
	run_linters "${files[@]}"
	summarize
}
