# wireup is upgraded or removed, and slurmd restarted, under running steps.
# sandbox: --nodes 2
# sandbox: --conf MpiDefault=wireup
# shellcheck disable=SC2154 # bats sets them

load wireup

# All hosts see this copy in the prefix's place, so that the tests can change it.
LIVE=/run/live
PLUGIN=$PREFIX/lib/slurm/mpi_wireup.so
HELPERS=$PREFIX/libexec/wireup

setup_file() {
	local host
	mkdir -p "$LIVE$PREFIX"
	cp -a "$PREFIX" /run/original
	cp -a /run/original/. "$LIVE$PREFIX"
	for host in n1 n2; do on_host $host mount --bind "$LIVE$PREFIX" "$PREFIX"; done
	mount --bind "$LIVE$PREFIX" "$PREFIX"
}

teardown() {
	cp -a --remove-destination /run/original/. "$PREFIX"
	cluster_teardown
}

# As another wire version's would be, the new helpers are of no use to the step.
upgrade() {
	install "$WIREUP_BUILD/testsuite/cluster/.libs/other_version.so" "$PLUGIN"
	install /bin/false "$HELPERS/wireup-server"
	install /bin/false "$HELPERS/wireup-inspect"
}

remove() {
	rm -r "$PLUGIN" "$HELPERS"
}

slurmd_answers() {
	on_host "$1" scontrol show slurmd >/dev/null 2>&1
}

restart_slurmd() {
	local node pid
	for node in n1 n2; do
		pid=$(pid_on $node '^slurmd( |$)')
		kill "$pid"
		eventually 10 test ! -e "/proc/$pid"
		on_host $node slurmd </dev/null >/dev/null 2>&1
		eventually 10 slurmd_answers $node
	done
}

# The step "busy" has used its servers. The others have yet to start theirs.
start_steps() {
	local protocol
	play_aside busy -N2 -n2 -- pmix init rounds=1 0:touch=busy await=go salt=b put=b fence get=b finalize
	for protocol in "${PROTOCOLS[@]}"; do
		WIREUP_TRACE=$protocol.json play_aside "$protocol" -N2 -n2 -- "$protocol" \
			0:touch="$protocol.0" 1:touch="$protocol.1" await=go init rounds=2 finalize
	done
	for file in busy {pmix,pmi1,pmi2}.{0,1}; do eventually 10 test -e "$file"; done
}

assert_steps_finish() {
	local protocol
	touch go
	finish busy
	assert_quiet_success
	for protocol in "${PROTOCOLS[@]}"; do
		finish "$protocol"
		assert_success
		assert_message 'where start-up went'
	done
}

@test "steps survive an upgrade to another wire version" {
	start_steps
	upgrade
	assert_steps_finish
}

@test "steps survive a removal" {
	start_steps
	remove
	assert_steps_finish
}

@test "a killed server's files are removed after wireup has been" {
	play_aside step -N2 -n2 -- pmix init fence 1:touch=ready 1:sleep=20000 fence
	eventually 10 test -e ready
	[[ $(on_host n2 ls /tmp) ]]
	remove
	kill -KILL "$(server_pid n2)"
	finish step
	assert_message 'wireup-server on n2 has died'
	assert_nothing_left
}

@test "make install puts whole new files in place, and steps survive it and a restart of slurmd" {
	local files=("$PLUGIN" "$HELPERS"/* "$(realpath "$PREFIX/lib/libwireup.so.1")") file inode installer
	start_steps
	stat -c '%i %n' "${files[@]}" >before
	make -C "$WIREUP_BUILD" install DESTDIR=$LIVE >make.out 2>&1 3>&- &
	installer=$!
	while [[ -e /proc/$installer ]]; do
		for file in "${files[@]}"; do [[ -s $file ]] || fail "$file was missing or empty"; done
	done
	wait $installer || fail "$(tail make.out)"
	while read -r inode file; do
		[[ $(stat -c %i "$file") != "$inode" ]] || fail "$file was rewritten in place"
	done <before
	restart_slurmd
	run as_user wireup status "$(job_id | sort -n | head -n 1)"
	assert_success
	assert_contains 'ranks 0-1 on n[1-2]'
	assert_steps_finish
	play -N2 -n2 -- pmix init rounds=1 finalize
	assert_quiet_success
}

# guard_node NODE VERSION [VARIABLE=VALUE]: what systemd runs before a slurmd of that version.
guard_node() {
	printf '#!/bin/sh\necho slurm %s\n' "$2" | install /dev/stdin slurmd
	# shellcheck disable=SC2016 # expanded on the node
	run on_host "$1" env "${@:3}" unshare --mount sh -c 'mount --bind "$0" "$(command -v slurmd)" && eval "$1"' "$PWD/slurmd" \
		"$(sed -n 's/^ExecStartPre=//p' "$PREFIX/lib/systemd/system/slurmd.service.d/wireup.conf")"
}

@test "a node whose Slurm has been updated is drained before slurmd starts" {
	local version next
	version=$(slurmd -V | cut -d ' ' -f 2)
	next=${version%.*}.$((${version##*.} + 1))
	guard_node n1 "$version"
	assert_quiet_success
	guard_node n2 "$next"
	assert_success
	assert_message "the plugin is built for Slurm $version, but slurmd is $next"
	run sinfo --noheader --list-reasons --format '%N %E'
	scontrol update nodename=n2 state=resume
	assert_output "n2 wireup is built for Slurm $version, not $next: run wireup-rebuild"
}

@test "a node that the admin has drained keeps its reason" {
	scontrol update nodename=n2 state=drain reason='bad DIMM'
	guard_node n2 99.05.0
	assert_success
	run sinfo --noheader --list-reasons --format '%N %E'
	scontrol update nodename=n2 state=resume
	assert_output 'n2 bad DIMM'
}

@test "once wireup is removed, a copy of the guard's file lets slurmd start" {
	remove
	guard_node n2 99.05.0
	assert_quiet_success
}

@test "with no controller, slurmd is kept from starting only if wireup is the default" {
	echo 'MpiDefault=pmix' >broken.conf
	guard_node n2 99.05.0 SLURM_CONF="$PWD/broken.conf"
	assert_success
	printf ' mpidefault = wireup\r\n' >broken.conf
	guard_node n2 99.05.0 SLURM_CONF="$PWD/broken.conf"
	assert_status 1
	assert_contains 'wireup: cannot drain this node'
}

@test "wireup-rebuild names what is wrong with its call" {
	run wireup-rebuild --slurm-source /no/such/tree
	assert_status 1
	assert_output "wireup-rebuild: --slurm-source takes a folder, not '/no/such/tree'"
	run wireup-rebuild 24.11.6
	assert_status 1
	assert_contains "unknown argument '24.11.6'"
	run as_user wireup-rebuild
	assert_status 1
	assert_contains 'run it with sudo'
}
