# What the tests of wireup doctor share.
# shellcheck disable=SC2034,SC2154 # the harness, bats and the tests use and set them

source "${BASH_SOURCE[0]%/*}/harness/cluster.bash"

PLUGIN=$PREFIX/lib/slurm/mpi_wireup.so
SERVER=$PREFIX/libexec/wireup/wireup-server
CONF=${SLURM_CONF%/*}
# For the tests that wait it out.
PATIENCE=$((2 * ${SLOWDOWN:-1}))

teardown() {
	[[ ! -e $BATS_TEST_TMPDIR/undo ]] || tac "$BATS_TEST_TMPDIR/undo" | bash
	cluster_teardown
}

# at_end COMMAND...: undoes a fault, whether the test passes or not.
at_end() {
	echo "${*@Q} </dev/null" >>"$BATS_TEST_TMPDIR/undo"
}

# cover HOST FILE TARGET: that host sees FILE in TARGET's place.
cover() {
	on_host "$1" mount --bind "$2" "$3"
	at_end wireup-sandbox exec "$1" umount --lazy "$3"
}

# firewall HOST RULE: for new connections to that host.
firewall() {
	on_host "$1" nft "add table inet wall; add chain inet wall in { type filter hook input priority 0; };
		add rule inet wall in tcp flags == syn $2"
	at_end wireup-sandbox exec "$1" nft flush ruleset
}

# own_conf [LINE]...: the user's commands get a slurm.conf with these lines, in conf/.
own_conf() {
	local line
	rm -rf conf
	cp -r "$CONF" conf
	for line; do
		sed -i "/^${line%%=*}=/d" conf/slurm.conf
		echo "$line" >>conf/slurm.conf
	done
	mpi_variables=(SLURM_CONF="$PWD/conf/slurm.conf")
}

doctor() {
	run as_user wireup doctor "$@"
}

# Passes over the owner of the checkout, who need not be root.
findings() {
	grep -v '^srun: ' <<<"$output" | grep -A 1 -E '^(PROBLEM|warning) ' |
		sed -E '/^warning .* can write to \//{/ (user|group) (bob|alice) /!{N;d}}' | tr -s ' '
}

# assert_findings [REGEX]...: there are just these, in order, each with its advice.
assert_findings() {
	local found expected=0 i
	mapfile -t found < <(findings | grep -E '^(PROBLEM|warning) ')
	((${#found[@]} == $#)) || fail_with_output "expected $# findings" || return 1
	for ((i = 1; i <= $#; i++)); do
		[[ ${found[i - 1]} =~ ^${!i} ]] || fail_with_output "expected finding $i to match: ${!i}" || return 1
		[[ ${!i} != PROBLEM* ]] || expected=1
	done
	(($(findings | grep -c '^ to mend: .') == $#)) || fail_with_output "a finding lacks its advice" || return 1
	assert_status $expected
}

assert_advice() {
	assert_matches "^ +to mend: +.*$1"
}
