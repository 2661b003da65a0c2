# The soak's kinds of step. Each step_KIND runs one in an empty folder, and
# fails unless it ends as it should.
# shellcheck disable=SC2034,SC2154 # shared with soak.bats and the harness

# Each with its share in a hundred.
KINDS=(rounds:36 uncollected:4 programs:4 early-finalize:4 plain:5 plain-failure:2 mpi:2
	mpi-abort:1 abort:6 abort-by-all:2 death-before-init:6 death-after-init:5 death-in-fence:5
	rank-killed:4 server-killed:6 srun-killed:4 scancel:4)

# roll NAME LOW HIGH. $RANDOM's sequence differs between releases of bash.
roll() {
	dice=$(((dice * 1103515245 + 12345) % 2 ** 31))
	printf -v "$1" %d $(($2 + (dice >> 12) % ($3 - $2 + 1)))
}

# pick NAME WORD...
pick() {
	local place
	roll place 2 $#
	printf -v "$1" %s "${!place}"
}

choose_kind() {
	local share entry
	roll share 0 99
	for entry in "${KINDS[@]}"; do
		kind=${entry%:*}
		(((share -= ${entry#*:}) >= 0)) || return 0
	done
}

# At least two tasks, since a one-task step is never ended.
choose_layout() {
	local nodes each order rank host
	roll nodes 1 4
	roll each $((nodes > 1 ? 1 : 2)) 3
	pick order block cyclic uneven arbitrary
	size=$((nodes * each))
	case $order in
	block | cyclic) layout=(-N"$nodes" --ntasks-per-node "$each" -m "$order") ;;
	uneven) layout=(-N"$nodes" -n$((++size))) ;;
	arbitrary)
		for ((rank = 0; rank < size; rank++)); do
			roll host 1 4
			echo "n$host"
		done >hosts
		export SLURM_HOSTFILE=hosts
		layout=(-n"$size" -m arbitrary)
		;;
	esac
}

# choose_step SEED NUMBER
choose_step() {
	dice=$((0x$(md5sum <<<"$1 $2" | head -c 7)))
	salt=$1.$2
	choose_kind
	choose_layout
	pick client "${PROTOCOLS[@]}"
	pick bytes 1 30 200 900
	roll rounds 1 6
	roll victim 0 $((size - 1))
	roll code 1 98
}

# launch COMMAND...: each task first notes its node and job.
launch() {
	command=(srun --mpi=wireup "${layout[@]}" "$@")
	start step srun --quiet --mpi=wireup "${layout[@]}" \
		sh -c 'echo $SLURMD_NODENAME $SLURM_JOB_ID >rank$SLURM_PROCID; exec "$@"' - "$@"
}

launch_actors() {
	launch "$ACTOR" "$client" size="$bytes" salt="$salt" "$@"
}

# Sets $node and $job.
locate_victim() {
	read -r node job <"rank$victim"
}

# Whatever else happens, no rank may see a wrong value.
conclude() {
	finish step
	assert_in_time && refute_contains 'wrong value' &&
		{ locate_victim || fail_with_output "rank $victim never started"; }
}

expect_all_done() {
	conclude && assert_success && assert_matches '^[0-9]+: done$' "$size" && assert_matches . "$size"
}

# expect_blame STATUS REGEX: the message names the victim and its node.
expect_blame() {
	conclude && assert_status "$1" && assert_message "rank $victim on $node $2"
}

step_rounds() {
	[[ $client != pmix ]] || pick bytes "$bytes" "$bytes" 20000 200000
	launch_actors init rounds="$rounds" finalize say=done
	expect_all_done
}

step_uncollected() {
	client=pmix
	launch_actors init put=a barrier get=a barrier finalize say=done
	expect_all_done
}

# Two programs in turn put different values under the same keys.
step_programs() {
	launch sh -ec '"$@" salt=first init rounds=2 finalize; "$@" init rounds=2 finalize say=done' \
		- "$ACTOR" "$client" salt="$salt"
	expect_all_done
}

step_early_finalize() {
	launch_actors init put=a fence "$victim":{finalize,say=done,exit=0} sleep=100 get=a finalize say=done
	expect_all_done
}

step_plain() {
	client=none
	launch sh -c 'echo $SLURM_PROCID: done'
	expect_all_done
}

step_plain_failure() {
	client=none
	launch sh -c "[ \$SLURM_PROCID != $victim ] || exit $code"
	conclude && assert_status "$code" && refute_contains wireup:
}

# choose_mpi EXTRA_RANKS: beyond one a node. Few, since MPI libraries spin.
choose_mpi() {
	local name present=() nodes
	for name in "${MPIS[@]}"; do
		! mpi_is_present "$name" || present+=("$name")
	done
	pick client "${present[@]}"
	use_mpi "$client"
	roll nodes 2 3
	unset SLURM_HOSTFILE
	size=$((nodes + $1)) layout=(-N"$nodes" -n"$size")
	roll victim 0 $((size - 1))
}

step_mpi() {
	choose_mpi 1
	launch "$MPI_PROGRAMS/world"
	conclude && assert_world "$(cut -d ' ' -f 1 rank? | xargs)"
}

step_mpi_abort() {
	choose_mpi 0
	launch "$MPI_PROGRAMS/abort" "$victim" "$code"
	expect_blame "$code" "aborted with code $code" && assert_contains "last words of rank $victim"
}

step_abort() {
	pick code "$code" "$code" 0
	[[ $client != pmi2 ]] || code=1 # its wire carries none
	launch_actors init rounds=$((rounds - 1)) "$victim":{say=farewell,abort="$code"} fence finalize
	expect_blame "$code" "aborted with code $code" && assert_contains "$victim: farewell"
}

step_abort_by_all() {
	[[ $client != pmi2 ]] || code=1
	launch_actors init rounds="$rounds" abort="$code"
	conclude && assert_status "$code" && assert_message "rank [0-9]+ on n[1-4] aborted with code $code"
}

# Sets the action, and the status and the words that it must lead to.
choose_death() {
	local number
	pick death exit=0 exit="$code" exit="$code" kill=9 kill=11 kill=15
	number=${death#*=}
	case $death in
	exit=*) code=$((number ? number : 1)) cause="exited with code $number" ;;
	kill=*) code=$((128 + number)) cause="was killed by signal $number .*" ;;
	esac
}

step_death_before_init() {
	local delay
	choose_death
	pick delay 0 0 20 200
	launch_actors "$victim":{sleep="$delay","$death"} init rounds="$rounds" finalize
	expect_blame "$code" "$cause before it initialized, and other ranks wait for it$"
}

step_death_after_init() {
	choose_death
	launch_actors init "$victim:$death" rounds="$rounds" finalize
	expect_blame "$code" "$cause before it finalized$"
}

step_death_in_fence() {
	choose_death
	launch_actors init rounds="$rounds" put=a "$victim:$death" fence get=a finalize
	expect_blame "$code" "$cause before it finalized$"
}

# launch_endless FILE: returns a moment after the victim has written FILE.
launch_endless() {
	local delay
	launch_actors init fence "$victim:pid=ready" rounds=1000000
	eventually 25 test -s "$1" || { conclude && fail_with_output "no file $1"; } || return
	locate_victim
	roll delay 0 50
	sleep "${delay}e-3"
}

step_rank_killed() {
	launch_endless ready || return
	on_host "$node" kill -KILL "$(<ready)"
	expect_blame 137 'was killed by signal 9 .* before it finalized$'
}

# Other steps have servers on the node too, and only the cgroup tells whose each is.
victims_server() {
	local pid
	for pid in $(server_pid "$node"); do
		! grep -qsE "/job_$job(/|$)" "/proc/$pid/cgroup" || echo "$pid"
	done
}

step_server_killed() {
	launch_endless ready || return
	kill -KILL "$(victims_server)"
	conclude && assert_status 1 && assert_message "wireup-server on $node has died"
}

job_has_ended() {
	[[ ! $(squeue --noheader --jobs "$job") ]]
}

# For seconds, Slurm sends a killed srun's task exits to its ports, which upsets
# any srun that has one of them by then.
use_own_ports() {
	local low=$((63001 + ${salt#*.} % 100 * 20))
	sed "s/^SrunPortRange=.*/SrunPortRange=$low-$((low + 19))/" "$WIREUP_SANDBOX/etc/slurm/slurm.conf" >slurm.conf
	export SLURM_CONF=$PWD/slurm.conf
}

step_srun_killed() {
	local moment
	use_own_ports
	pick moment "rank$victim" ready
	launch_endless "$moment" || return
	signal step KILL
	conclude && assert_status 137 && refute_contains wireup: && eventually 20 job_has_ended
}

step_scancel() {
	local moment
	pick moment "rank$victim" ready
	launch_endless "$moment" || return
	scancel "$job.0"
	conclude && assert_status 137 && refute_contains wireup:
}
