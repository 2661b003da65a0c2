# The admin's guide, on a running cluster that has not heard of wireup. Each
# test goes on from the one before. "./dev packages" runs the rest of the guide.
# sandbox: --nodes 2
# sandbox: --conf PluginDir=
# shellcheck disable=SC2154 # bats sets them

load wireup
load admin

has_loaded_plugin() {
	grep -q mpi_wireup.so "/proc/$(pid_on "$1" '^[^ ]*slurmd( |$)')/maps"
}

# follow [--on HOST] NAME: stops at the first line that fails. A slurmd
# reconfigures within the time that a person takes to type the next.
follow() {
	local host=login line commands
	[[ $1 != --on ]] || { host=$2 && shift 2; }
	mapfile -t commands < <(guide_block "$1")
	for line in "${commands[@]}"; do
		run on_host "$host" bash -c "${line#sudo }"
		assert_success
		eventually 10 has_loaded_plugin n1
		eventually 10 has_loaded_plugin n2
	done
}

# configure NAME: puts the block's line in slurm.conf, with this machine's folders.
configure() {
	local line own_folder
	own_folder=$(scontrol show config | sed -n 's/^PluginDir *= \([^:]*\).*/\1/p')
	line=$(guide_block "$1")
	line=${line/\/usr\/lib\/x86_64-linux-gnu\/slurm-wlm/$own_folder}
	sed -i "/^${line%%=*}=/d" "$SLURM_CONF"
	echo "${line/\/opt\/wireup/$PREFIX}" >>"$SLURM_CONF"
}

# The daemons open their sockets anew.
teardown() {
	IGNORE_LEFTOVERS='^socket .*:1AA2$' cluster_teardown
}

@test "every block of the guide is run by a test" {
	local name
	assert_equal "$(grep -c '^```.' "$ADMIN_GUIDE")" "$(grep -c '^<!-- run: ' "$ADMIN_GUIDE")"
	while read -r name; do
		grep -qrE "(follow|configure|guide_block).* $name(\$|[ )])" "$BATS_TEST_FILENAME" "$TOP/testsuite/slow/packages" ||
			fail "no test runs the block $name"
	done < <(sed -n 's/^<!-- run: \(.*\) -->$/\1/p' "$ADMIN_GUIDE")
}

@test "wireup is tried and made the default, with no restart" {
	run srun --mpi=wireup true
	assert_failure
	configure plugin-dir
	follow try
	assert_matches '^pairs +1 passed, 0 failed' 1
	configure default
	follow try-default
	assert_matches '^pairs +1 passed, 0 failed' 1
}

@test "the firewall's rule lets nodes link directly" {
	configure port-range
	for node in n1 n2; do
		on_host $node nft 'add table inet filter; add chain inet filter input { type filter hook input priority 0; policy drop; };
			add rule inet filter input iif lo accept; add rule inet filter input ct state established,related accept;
			add rule inet filter input tcp dport 6818 accept'
		follow --on $node firewall
	done
	play -N2 -n2 -- pmix init rounds=1 finalize
	assert_quiet_success
	follow try-default
	for node in n1 n2; do on_host $node nft flush ruleset; done
}

@test "only the nodes that wireup has drained are resumed" {
	scontrol update nodename=n1 state=drain reason='wireup is built for Slurm 22.05.7, not 22.05.8: run wireup-rebuild'
	scontrol update nodename=n2 state=drain reason='a fan'
	follow resume
	run sinfo --noheader --list-reasons --format %N
	scontrol update nodename=n2 state=resume
	assert_output n2
	# This waits until they have answered the controller.
	srun --quiet -N2 true
}

@test "going back leaves a running step alone" {
	start step srun -N2 -n2 "$ACTOR" pmix 0:touch=ready await=go init rounds=1 finalize
	eventually 10 test -e ready
	configure old-default
	follow reconfigure
	touch go
	finish step
	assert_quiet_success
	eventually 10 eval 'scontrol show config | grep -q "^MpiDefault *= pmix$"'
}
