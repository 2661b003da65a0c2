# mpi.conf's keys, and a user's variables.
# sandbox: --nodes 2
# sandbox: --conf MpiDefault=wireup --conf TmpFS=/var/tmp

load site

# The folder in which a step's scratch folder is made.
scratch_parent() {
	# shellcheck disable=SC2016 # expanded in the task
	run srun -w n2 sh -c '"$0" pmix init finalize && find /tmp /var/tmp -type d -name "wireup.*" -printf "%h\n"' "$ACTOR"
}

@test "with no mpi.conf, MpiDefault, TmpFS and SrunPortRange apply" {
	run srun -N2 "$ACTOR" pmix init rounds=1 finalize
	assert_quiet_success
	scratch_parent
	assert_output /var/tmp
	show_listeners
	assert_matches ':6[0-3][0-9]{3}$' 2
}

@test "keys work as people type them, and scontrol lists them" {
	on_host n2 install -d -m 1777 '/tmp/on n2'
	configure $'wireuptimeout = 90 s\r' 'WireupNodePorts=7000 - 7009  # open' \
		"WIREUPRANKPORTS='7100-7109'" 'WireupProtocols=PMI2, PMIx' $'WireupRelay="False"\r' \
		'WireupNetwork=ib0, 10.77.0.0/16' 'WireupScratch="/tmp/on %n"'
	run scontrol show config
	output=$(sed -n 's/^\(Wireup[^L ]*\) *= /\1=/p' <<<"$output")
	assert_output "$(printf '%s\n' WireupNetwork=ib0,10.77.0.0/16 WireupNodePorts=7000-7009 \
		WireupProtocols=pmix,pmi2 WireupRankPorts=7100-7109 WireupRelay=no \
		'WireupScratch=/tmp/on %n' WireupTimeout=90)"
	show_listeners
	assert_matches '^10\.77\.0\.[12]:700[0-9]$' 2
	scratch_parent
	assert_output '/tmp/on n2'
	eventually 5 on_host n2 rmdir '/tmp/on n2'
}

@test "each bad value is named with its forms, and the daemons and the defaults stay" {
	local log line bad=('WireupTimeout=2 min' WireupNodePorts=22-80 WireupRankPorts=7000
		WireupProtocols=pmi3 WireupRelay=maybe WireupNetwork=10.77.0.0 WireupScratch=tmp)
	configure "${bad[@]}"
	for log in login/slurmctld n2/slurmd; do
		run cat "$WIREUP_SANDBOX/hosts/$log.log"
		for line in "${bad[@]}"; do
			assert_contains "wireup: ignoring $line in mpi.conf: it takes "
		done
	done
	assert_wires_up 2
}

@test "a protocol that is not offered ends the step with a message" {
	local protocol others
	configure
	for protocol in "${PROTOCOLS[@]}"; do
		others=$(printf '%s\n' "${PROTOCOLS[@]}" | grep -vx "$protocol" | paste -sd ,)
		WIREUP_PROTOCOLS=$others play -N2 -- "$protocol" init touch=ran finalize
		assert_status 1
		assert_message "a rank on n[12] speaks $protocol, and this step is offered only $others: "
		[[ ! -e ran ]]
		WIREUP_PROTOCOLS=$others play -n1 -- "$protocol" init finalize
		assert_failure
		assert_contains "wireup: a rank on n1 speaks $protocol"
		WIREUP_PROTOCOLS=$protocol play -N2 -- "$protocol" init rounds=1 finalize
		assert_quiet_success
	done
}

@test "Open MPI without PMIx does not run as one-rank jobs" {
	use_mpi openmpi5
	WIREUP_PROTOCOLS=pmi run srun -N2 "$MPI_PROGRAMS/world"
	assert_status 1
	assert_message 'a rank on n[12] speaks pmix'
	refute_contains size=
}

@test "an MPICH that knows several protocols takes the one that is left" {
	WIREUP_PROTOCOLS=pmi2 assert_mpi_world mvapich4 'n1 n2' -N2
}

@test "a user hears once of each variable that is ignored, and root follows none" {
	configure WireupProtocols=pmi2 WireupRelay=no WireupNodePorts=7000-7009
	export WIREUP_PROTOCOLS=pmix WIREUP_RELAY=yes WIREUP_TIMEOUT=soon \
		WIREUP_NODE_PORTS=7500-7509 WIREUP_NETWORK=lo WIREUP_SCRATCH=/etc
	play -N2 -n4 -- pmi2 init rounds=1 finalize
	assert_success
	assert_lines \
		'wireup: ignoring WIREUP_NETWORK=lo: only the admin sets it, as WireupNetwork in mpi.conf' \
		'wireup: ignoring WIREUP_NODE_PORTS=7500-7509: only the admin sets it, as WireupNodePorts in mpi.conf' \
		'wireup: ignoring WIREUP_PROTOCOLS=pmix: it cannot go beyond WireupProtocols=pmi2 in mpi.conf' \
		'wireup: ignoring WIREUP_RELAY=yes: it cannot go beyond WireupRelay=no in mpi.conf' \
		'wireup: ignoring WIREUP_SCRATCH=/etc: only the admin sets it, as WireupScratch in mpi.conf' \
		'wireup: ignoring WIREUP_TIMEOUT=soon: it takes seconds, from 1 to 86400'
	show_listeners --error=/dev/null
	assert_matches ':700[0-9]$' 2
}

@test "root dials no announced port outside its own range" {
	configure WireupNodePorts=7000-7009 WireupRelay=no
	printf '%s\n' WireupNodePorts=7100-7109 WireupRelay=no WireupLinger=7 >"${SLURM_CONF%/*}/mpi.conf"
	on_host n2 pkill -HUP --pidfile "$WIREUP_SANDBOX/hosts/n2/slurmd.pid"
	eventually 30 has_linger n2 7
	play -N2 -- pmi2 init rounds=1 finalize
	assert_status 1
	assert_message 'n[12] cannot connect to n[12] \(its port is outside this node.s range\)'
}

@test "WIREUP_TIMEOUT sets how long a node may be silent" {
	configure
	WIREUP_TIMEOUT=1 play_aside step -N2 -- pmi2 init rounds=1 0:touch=running await=go rounds=1 finalize
	eventually 20 test -e running
	kill -STOP "$(server_pid n2)"
	touch go
	eventually 10 grep -q 'n2 has not answered n1 for 1 s' step.out
	kill -CONT "$(server_pid n2)"
	finish step
	assert_status 1
}
