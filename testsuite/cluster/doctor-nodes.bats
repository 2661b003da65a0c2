# wireup doctor on the nodes of a job.
# mostly waits
# sandbox: --nodes 4
# sandbox: --conf MpiDefault=wireup
# sandbox: --mpi-conf WireupNodePorts=20000-20099
# sandbox: --mpi-conf WireupRankPorts=21000-21099

load doctor

@test "healthy nodes give one report and no finding" {
	run srun -N4 -n9 wireup doctor
	assert_findings
	assert_matches '^ok +nodes +4 checked$' 1
	assert_matches '^ok +ports +each node reaches the 3 others' 1
	assert_matches '^ok +trial ' 2
	assert_matches '^ok +kernel ' 1
}

@test "it works under another --mpi, and from salloc" {
	# As from a shell of "srun --pty", which leaves this behind.
	SLURM_PTY_PORT=1 run srun --mpi=pmi2 -N2 wireup doctor
	assert_findings
	assert_matches '^ok +nodes +2 checked$' 1
	run salloc -N2 wireup doctor
	assert_findings
	assert_matches '^ok +nodes +2 checked$' 1
}

@test "nodes with the same fault share a line, though wire-up itself is broken there" {
	touch empty
	for node in n1 n3 n4; do cover $node "$PWD/empty" "$SERVER"; done
	on_host n2 mount -t tmpfs -o ro none /tmp
	at_end wireup-sandbox exec n2 umount /tmp
	run srun -N4 wireup doctor
	assert_findings "PROBLEM server on n\[1,3-4\]: cannot run $SERVER" \
		'PROBLEM scratch on n2: users cannot write to /tmp \(TmpFS\): Read-only'
	refute_contains 'wireup:'
}

@test "blocked pairs are named for each range, also when only its end is closed" {
	firewall n3 'tcp dport 20000-20099 drop'
	firewall n2 'ip saddr 10.77.0.4 tcp dport 21050-21099 reject with tcp reset'
	run srun -N4 wireup doctor --timeout "$PATIENCE"
	assert_findings 'PROBLEM ports links: no node reaches n3 \(port 20000: no answer\)$' \
		"PROBLEM ports libwireup's ranks: n4 cannot reach n2 \(port 21099: Connection refused\)$"
	assert_advice 'open TCP ports 20000-20099 between the nodes'
	assert_advice 'open TCP ports 21000-21099 between the nodes'
}

@test "no step is started on nodes that could not call back, and the others are checked" {
	firewall n1 'ip saddr { 10.77.0.2, 10.77.0.3 } tcp dport 62000-63000 drop'
	run srun -N4 wireup doctor --timeout "$PATIENCE"
	assert_findings "PROBLEM nodes on n\[2-3\]: unchecked: did not reach n1 on ports 60001-63000"
	assert_advice 'salloc'
	assert_matches '^ok +kernel ' 1
}

@test "from a login host, a firewall between all nodes hides nothing" {
	for node in n1 n2 n3; do firewall $node 'iif != lo ip saddr != 10.77.254.1 tcp dport != 6818 reject'; done
	run salloc -N3 wireup doctor
	assert_findings 'PROBLEM ports links: no node reaches another .*refused' "PROBLEM ports libwireup's ranks: no node reaches another"
	assert_matches '^ok +nodes +3 checked$' 1
}

@test "a node whose range is taken, and one that lacks the doctor" {
	on_host n1 "$PROGRAMS/hold_ports" 21000 21099 "$PWD/held" "$PWD/done" &
	at_end touch "$PWD/done"
	eventually 5 test -e held
	cover n2 /dev/null "${SERVER%/*}/wireup-doctor"
	run salloc -N2 wireup doctor --timeout "$PATIENCE"
	assert_findings 'PROBLEM nodes on n2: the doctor did not start: .*Permission denied' \
		'PROBLEM ports on n1: cannot listen on ports 21000-21099: Address already in use'
}

@test "a fault that only a real step shows is quoted" {
	cover n2 "$WIREUP_BUILD/testsuite/cluster/.libs/other_version.so" "$PLUGIN"
	run srun --mpi=none -N2 wireup doctor
	assert_findings 'PROBLEM trial a PMI-1 barrier fails under srun --mpi=wireup: wireup: .*version'
}

@test "in a script on a node it checks that node alone" {
	run sbatch --wait --quiet -N2 --output out --wrap 'wireup doctor'
	output=$(<out)
	assert_findings
	assert_matches '^note +nodes ' 1
	assert_matches '^ok +kernel ' 1
}
