# What a cluster test loads, with "load harness/cluster". See doc/testing.md.
# shellcheck disable=SC2034 # the variables are for the tests

bats_require_minimum_version 1.5.0

source "${BASH_SOURCE[0]%/*}/assert.bash"
source "${BASH_SOURCE[0]%/*}/leftovers.bash"
source "${BASH_SOURCE[0]%/*}/mpi.bash"
source "${BASH_SOURCE[0]%/*}/sanitizer.bash"

TOP=$(realpath "${BASH_SOURCE[0]%/*}/../../..")
PREFIX=$WIREUP_BUILD/prefix
PROGRAMS=$WIREUP_BUILD/testsuite/cluster/programs
TASK_FILES=task.%s.%t

# Sets $user_command to the words that run a command as $AS_USER within $LIMIT s.
prepare_user_command() {
	local user=${AS_USER:-alice}
	user_command=(setpriv --reuid "$user" --regid "$user" --init-groups
		env --default-signal HOME="$WIREUP_SANDBOX/home/$user" USER="$user" LOGNAME="$user"
		"${mpi_variables[@]}" timeout --verbose --kill-after 3 "${LIMIT:-$((30 * ${SLOWDOWN:-1}))}")
}

# Bats waits for whoever holds its descriptor 3.
as_user() {
	prepare_user_command
	"${user_command[@]}" "$@" 3>&-
}

# Slurm passes over a node on which the last job is still completing.
await_free_nodes() {
	local tries=20
	while ((tries--)) && [[ $(timeout 1 squeue --noheader --states COMPLETING --format %i 2>/dev/null) ]]; do
		sleep 0.03
	done
}

srun() {
	await_free_nodes
	as_user srun "$@"
}

sbatch() { as_user sbatch "$@"; }
salloc() { as_user salloc --quiet "$@"; }
scancel() { as_user scancel "$@"; }
squeue() { as_user squeue "$@"; }
scontrol() { timeout --verbose "${LIMIT:-30}" scontrol "$@"; }

# A program that links a sanitized libwireup needs the sanitizer too.
# shellcheck disable=SC2046 # the flags are words
gcc() { command gcc $(sanitizer_flags) "$@"; }

# on_host [--user NAME] HOST COMMAND...: as root, outside any job.
on_host() {
	timeout --verbose --kill-after 3 "${LIMIT:-$((30 * ${SLOWDOWN:-1}))}" wireup-sandbox exec "$@" 3>&-
}

# need_tree_outside FOLDER...: for a test that hides these, or lists their files.
need_tree_outside() {
	local folder path
	for folder; do
		for path in "$TOP" "$WIREUP_BUILD" "$WIREUP_CACHE"; do
			[[ $path != "$folder"/* ]] || skip "it needs $folder to itself, and $path is there"
		done
	done
}

slurmd_log() {
	cat "$WIREUP_SANDBOX/hosts/$1/slurmd.log"
}

# start NAME COMMAND...: runs a program as the user in the background, with its
# output in the file NAME.out.
start() {
	prepare_user_command
	: >"$1.out"
	"${user_command[@]}" "${@:2}" >>"$1.out" 2>&1 3>&- &
	started[$1]=$!
}

# signal NAME SIGNAL: reaches the program itself, not its time limit.
signal() {
	pkill --signal "$2" --parent "${started[$1]}"
}

# finish NAME: waits for the program, and sets what "run" would.
finish() {
	status=0
	wait "${started[$1]}" || status=$?
	unset "started[$1]"
	output=$(<"$1.out")
	mapfile -t lines <"$1.out"
}

# via_files COMMAND...: for "run srun" or "finish", where a task is killed and
# srun may then drop the others' last lines. The tasks write files, which are
# added to $output. What "start" starts needs SLURM_STDOUTMODE=$TASK_FILES.
via_files() {
	SLURM_STDOUTMODE=$TASK_FILES "$@"
	output+=$'\n'$(cat task.*)
	mapfile -t lines <<<"$output"
	rm task.*
}

# use_mpi NAME: sets $MPI_PROGRAMS and $MPIEXEC, and gives the user's commands
# the library's environment.
use_mpi() {
	[[ " ${MPIS[*]} " == *" $1 "* ]] || fail "no MPI is called '$1': there are ${MPIS[*]}" || return 1
	mpi_is_present "$1" || skip "$1 is not installed${CONDA_MPIS[$1]:+; ./dev needs micromamba for it}"
	mapfile -t mpi_variables < <(mpi_environment "$1")
	MPI_PROGRAMS=$(mpi_programs "$1")
	MPIEXEC=$(mpi_launcher "$1")
}

# need_slurm RELEASE: skips the test on an older one.
need_slurm() {
	local release
	release=$(command srun --version)
	printf '%s\n' "$1" "${release#* }" | sort --version-sort --check=quiet ||
		skip "it needs Slurm $1, and this is ${release#* }"
}

# Each test works in a new folder of the user's, which all hosts see.
cluster_setup() {
	local folder=$WIREUP_SANDBOX/home/alice/test$BATS_TEST_NUMBER
	declare -gA started=()
	mpi_variables=()
	install -d -o alice -g alice -m 1777 "$folder"
	cd "$folder" || return 1
	note_inventory
	wc -c "$WIREUP_SANDBOX"/hosts/n*/slurmd.log >"$BATS_TEST_TMPDIR/log-sizes"
}

show_new_log_lines() {
	local size log
	while read -r size log; do
		[[ $log != total ]] || continue
		tail -c +$((size + 1)) "$log" | tail -n 10 | sed "s/^/$(basename "${log%/*}"): /"
	done <"$BATS_TEST_TMPDIR/log-sizes" | tail -n 60
}

# What a failed test left running must not fail the next one too.
clear_cluster() {
	((${#started[@]} == 0)) || kill "${started[@]}" 2>/dev/null || true
	timeout 10 scancel --partition all || true
	assert_nothing_left 2>/dev/null || true
}

cluster_teardown() {
	[[ ! ${BATS_TEST_SKIPPED-} ]] || return 0
	[[ ${BATS_TEST_COMPLETED-} ]] && assert_nothing_left && assert_no_sanitizer_report && return 0
	show_new_log_lines
	clear_cluster
	assert_no_sanitizer_report || true
	[[ ! ${BATS_TEST_COMPLETED-} ]]
}

# A file that defines its own calls the functions above.
setup() { cluster_setup; }
teardown() { cluster_teardown; }
