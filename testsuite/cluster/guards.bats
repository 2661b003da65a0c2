# Another user gets nothing from a step, and the job's own nothing from root.
# mostly waits
# sandbox: --nodes 3 --cpus 2
# sandbox: --conf 'NodeName=n[1-3] CPUs=2 RealMemory=4000 MemSpecLimit=1000'
# sandbox: --conf SrunPortRange=61000-61099
# sandbox: --conf TaskPlugin=task/cgroup --conf SelectTypeParameters=CR_Core_Memory
# sandbox: --cgroup-conf ConstrainRAMSpace=yes --cgroup-conf ConstrainSwapSpace=yes
# shellcheck disable=SC2016,SC2154 # the tasks' shells expand these; bats sets them

load wireup

STRANGER=$PROGRAMS/stranger
SERVER=$PREFIX/libexec/wireup/wireup-server

teardown() {
	touch go release
	on_host n1 nft flush ruleset
	rm -rf "$WIREUP_SANDBOX/home/alice/.pmix"
	[[ ! -e replaced ]] || for node in n1 n2; do on_host "$node" umount "$SERVER"; done
	cluster_teardown
}

# A step in which n1's server runs, and n2's rank has yet to start.
start_half_started_step() {
	start step srun --mpi=wireup -N2 -n2 --mem=500 sh -c "env >env\$PMI_RANK
		exec $ACTOR pmix 1:await=go init 0:put=private 0:touch=ready 0:await=go rounds=2 finalize"
	eventually 10 test -e ready -a -s env1
	node_port=$(on_host n1 ss -Hltnp | grep slurmstepd | grep -oE ':610[0-9]{2}' | cut -c2-)
}

pmix_port_of() {
	sed -n 's/^PMIX_SERVER_URI4=.*://p' "env$1"
}

finish_step() {
	touch go now
	finish step
	assert_within 3000 now
	assert_quiet_success
}

@test "a thousand idle connections on each port hold nothing up" {
	start_half_started_step
	local holders=() target hub_port
	# Of n1's two connections to srun, the hub's has brought only a handshake.
	hub_port=$(on_host n1 ss -HtniO dst login | grep -w bytes_received:88 | grep -oE ':610[0-9]{2} ' | cut -c2-)
	for target in "n3 n1 $node_port" "n3 login $hub_port" \
		"n1 127.0.0.1 $(pmix_port_of 0)" "n2 127.0.0.1 $(pmix_port_of 1)"; do
		read -r from to port <<<"$target"
		on_host --user bob "$from" "$STRANGER" idle "$to" "$port" 1000 "$PWD/held${#holders[@]}" "$PWD/release" &
		eventually 10 test -e "held${#holders[@]}"
		holders+=($!)
	done
	finish_step
	touch release
	wait "${holders[@]}"
}

@test "a port scan with noise fails nothing" {
	start_half_started_step
	run on_host --user bob n3 "$STRANGER" scan n1 61000 61099
	assert_output "$node_port"
	for rank in 0 1; do
		port=$(pmix_port_of $rank)
		run on_host --user bob n$((rank + 1)) "$STRANGER" scan 127.0.0.1 "$port" "$port"
		assert_output "$port"
	done
	finish_step
}

@test "a recorded handshake cannot be replayed" {
	start_half_started_step
	# The genuine response is lost for now, and n1 cannot call, so n2's place stays open.
	on_host n1 nft "add table inet test; add chain inet test in { type filter hook input priority 0; };
		add rule inet test in ip saddr n2 tcp dport $node_port meta length > 100 drop;
		add rule inet test in ip saddr n2 tcp sport 61000-61099 drop"
	on_host n1 sh -c "cd $PWD; $STRANGER record $node_port response" &
	eventually 5 test -e recording
	touch go
	wait $!
	run on_host --user bob n3 "$STRANGER" replay n1 "$node_port" "$PWD/response"
	assert_output 44
	on_host n1 nft flush ruleset
	finish step
	assert_quiet_success
}

@test "another user cannot join over PMIx, even by stating the owner's uid" {
	start_half_started_step
	local variables
	mapfile -t variables < <(grep ^PMIX_ env0)
	run on_host --user bob n1 env "${variables[@]}" unshare --map-user "$(id -u alice)" --map-group "$(id -g alice)" \
		sh -c "id -un; $ACTOR pmix init get=private@0 abort=9"
	assert_status 99
	assert_lines alice 'actor: rank 0: init : UNREACHABLE'
	# The same from the owner works, so it is the uid that decides.
	run on_host --user alice n1 env "${variables[@]}" "$ACTOR" pmix init get=private@0 finalize
	assert_quiet_success
	finish_step
}

@test "another user's call starts neither the server nor libpmix" {
	start step srun --mpi=wireup -N1 -n1 --mem=500 sh -c "env >env0
		exec $ACTOR pmi1 await=init init touch=ready await=go rounds=1 finalize"
	eventually 10 test -s env0
	port=$(pmix_port_of 0)
	on_host --user bob n1 "$STRANGER" scan 127.0.0.1 "$port" "$port"
	sleep 0.3
	has_no_server n1
	touch init
	eventually 10 test -e ready
	on_host --user bob n1 "$STRANGER" scan 127.0.0.1 "$port" "$port"
	sleep 0.3
	assert_equal "$(on_host n1 ls /tmp)" ''
	finish_step
}

@test "another user cannot ask for a step's status" {
	start_half_started_step
	AS_USER=bob run as_user wireup status "$(job_id)"
	assert_status 1
	assert_contains 'only its owner and root may see it'
	# Nor with a command that thinks it is root: slurmd says who is asking.
	AS_USER=bob run as_user unshare --map-root-user wireup status "$(job_id)"
	assert_status 1
	refute_contains ranks
	assert_equal "$(on_host n1 sh -c 'stat -c "%U %a" /var/spool/*/wireup.*')" 'alice 600'
	finish_step
}

@test "the user can neither steer, read nor trace the server, which inherits nothing" {
	install -d -o alice -g alice "$WIREUP_SANDBOX/home/alice/.pmix"
	echo 'ptl=nothing' >"$WIREUP_SANDBOX/home/alice/.pmix/mca-params.conf"
	# Either setting stops a libpmix that sees it, so the ranks must not.
	start step srun --mpi=wireup -N2 -n2 --mem=500 --export=ALL,PMIX_MCA_ptl=nothing,LD_PRELOAD=libanl.so.1 \
		env -u PMIX_MCA_ptl HOME=/ "$ACTOR" pmix init fence 0:touch=ready await=go finalize
	eventually 10 test -e ready
	local server inside
	server=$(server_pid n1)
	inside=$(awk '/^NSpid/ { print $NF }' "/proc/$server/status")
	assert_equal "$(wc -c <"/proc/$server/environ")" 0
	run cat "/proc/$server/maps" "/proc/$server/status"
	refute_contains libanl
	assert_matches $'^(Seccomp:\t2|NoNewPrivs:\t1|Cap(Prm|Eff):\t0+)$' 4
	run on_host --user alice n1 cat "/proc/$inside/maps"
	assert_contains 'Permission denied'
	run find "/proc/$server/fd" -type l -printf '%l\n'
	assert_equal "$(grep -vE '^(/dev/null|/memfd:wireup|socket:|pipe:|anon_inode:)' <<<"$output")" ''
	assert_equal "$(comm -12 <(grep socket: <<<"$output" | sort) \
		<(find "/proc/$(stepd_pid n1)/fd" -type l -printf '%l\n' | sort) | wc -l)" 1
	finish_step
}

@test "root makes no file where the user can write" {
	need_tree_outside /tmp /var/tmp /dev/shm
	start_half_started_step
	run on_host n1 find /tmp /var/tmp /dev/shm -mindepth 1 -printf '%u %m\n'
	assert_matches '^alice 700$'
	refute_contains root
	finish_step
}

@test "a server that the user stops does not outlive the job" {
	play_aside step -N2 -n2 --mem=500 -- pmix init rounds=1 finalize 0:touch=ready await=go
	eventually 10 test -e ready
	sleep 0.3
	on_host --user alice n2 pkill -STOP -x wireup-server
	finish_step
	LEFTOVER_SECONDS=12 assert_nothing_left
}

@test "nor does one that keeps talking" {
	for node in n1 n2; do on_host "$node" mount --bind "$PROGRAMS/greedy_server" "$SERVER"; done
	touch replaced
	run srun --mpi=wireup -N1 -n1 --mem=500 bash -c 'echo >&$PMI_FD; sleep 1'
	assert_success
	LEFTOVER_SECONDS=20 assert_nothing_left
}

@test "the server's memory counts against the job's" {
	# Each value is small, and only the server would hold them all.
	run srun --mpi=wireup -N1 -n2 --mem=60 bash -c '
		[ $PMI_RANK = 1 ] || exec sleep 30
		value=$(printf %01000d 0)
		cat <&$PMI_FD >/dev/null &
		{ echo cmd=init pmi_version=1; seq -f "cmd=put key=%.0f value=$value" 300000; } >&$PMI_FD
		exit 3'
	assert_failure
	assert_message 'wireup-server on n1 has died'
}

@test "past a limit comes a quick error, in little memory" {
	run srun --mpi=wireup -N1 -n2 --mem=150 bash -c '
		[ $PMI_RANK = 1 ] || exec sleep 30
		ask() { echo "$1" >&$PMI_FD && read -r -u $PMI_FD reply && echo "$reply"; }
		ask "cmd=init pmi_version=1" >/dev/null
		ask "cmd=put key=$(printf %0257d 0) value=v"
		ask "cmd=put key=k value=$(printf %01025d 0)"
		yes cmd=barrier_in | head -n 1025 >&$PMI_FD && head -n 1 <&$PMI_FD
		tr "\0" x </dev/zero >&$PMI_FD 2>/dev/null; sleep 30'
	assert_status 1
	assert_contains 'cmd=put_result rc=-1 msg=key_too_long'
	assert_contains 'cmd=put_result rc=-1 msg=value_too_long'
	assert_contains 'cmd=barrier_out rc=-1 msg=too_many_waits'
	assert_message 'rank 1 on n1 wrote a request over the limit of 16 MiB to PMI_FD$'
}

@test "slurmstepd's memory is bounded, whatever the server and a peer send" {
	for node in n1 n2; do on_host "$node" mount --bind "$PROGRAMS/greedy_server" "$SERVER"; done
	touch replaced
	start step srun --mpi=wireup -N2 -n2 --mem=500 bash -c \
		'echo >&$PMI_FD; touch ready; until [ -e go ]; do sleep 0.1; done'
	eventually 10 test -e ready
	local shadow=1
	[[ ! ${WIREUP_SANITIZE-} ]] || shadow=8
	sleep 4
	for node in n1 n2; do
		# Its own 7 MB, and a full backlog in each direction.
		peak=$(awk '/^VmHWM/ { print int($2 / 1024) }' "/proc/$(stepd_pid $node)/status")
		((peak > 15 && peak < 70 * shadow)) || fail "slurmstepd on $node has held $peak MiB"
	done
	touch go
	finish step
	assert_success
	LEFTOVER_SECONDS=20 assert_nothing_left
}
