# wireup doctor on one host.
# sandbox: --nodes 2

load doctor

RELEASE=$(slurmd -V | cut -d' ' -f2)
RELEASE=${RELEASE%%-*}
NEXT_RELEASE=${RELEASE%.*}.99

# Makes mpi_wireup.so, a copy that is built for $NEXT_RELEASE as far as Slurm can tell.
make_next_plugin() {
	local offset
	cp "$PLUGIN" .
	offset=$(objdump -F -D --disassemble=plugin_version mpi_wireup.so | sed -n 's/.*<plugin_version> (File Offset: \(.*\)):$/\1/p')
	printf '\143' | dd of=mpi_wireup.so bs=1 seek=$((offset)) conv=notrunc status=none
}

# pretend_upgraded PROGRAM...: they name $NEXT_RELEASE, while the daemons run on.
pretend_upgraded() {
	local program
	printf '#!/bin/sh\necho slurm %s\n' "$NEXT_RELEASE" >upgraded
	chmod +x upgraded
	for program; do cover login "$PWD/upgraded" "$(realpath "$(type -P "$program")")"; done
}

stop_controller() {
	local pid
	pid=$(<"$WIREUP_SANDBOX/hosts/login/slurmctld.pid")
	kill -STOP "$pid"
	at_end kill -CONT "$pid"
}

library_of() {
	realpath "$(ldd "$1" | awk -v name="$2" 'index($1, name) == 1 { print $3 }')"
}

@test "a healthy site has no finding, on a login host or a node, for a user or root" {
	doctor
	assert_findings
	assert_matches "^ok +plugin +$PLUGIN, for Slurm $RELEASE$" 1
	assert_matches '^ok +fabric +providers: .*tcp' 1
	assert_matches '^ok +default +MpiDefault=none, so jobs need srun --mpi=wireup$' 1
	assert_matches '^ok +(kernel|scratch) ' 0
	run on_host n2 wireup doctor
	assert_findings
	assert_matches '^ok +(kernel|scratch) ' 2
}

@test "a plugin for another micro release is found, as Slurm refuses it" {
	make_next_plugin
	cover login "$PWD/mpi_wireup.so" "$PLUGIN"
	run srun --mpi=wireup true
	assert_failure
	own_conf MpiDefault=wireup
	doctor
	assert_findings "PROBLEM plugin $PLUGIN was built for Slurm $NEXT_RELEASE, but slurmd is $RELEASE" \
		'PROBLEM default MpiDefault=wireup, so .* every srun'
	assert_advice 'see "Upgrading Slurm"'
}

@test "--quick is silent on a healthy host, and finds an upgrade with the controller down and no libslurm" {
	stop_controller
	cover login /dev/null "$(library_of "$PREFIX/libexec/wireup/wireup-inspect" libslurm.so)"
	LIMIT=5 doctor --quick
	assert_success
	assert_output ''
	pretend_upgraded slurmd
	LIMIT=5 doctor --quick
	assert_findings "PROBLEM plugin .* built for Slurm $RELEASE, but slurmd is $NEXT_RELEASE"
	assert_advice 'programs differ: finish its upgrade'
	assert_equal "${#lines[@]}" 2
}

@test "daemons that still run the old release are named" {
	make_next_plugin
	cover login "$PWD/mpi_wireup.so" "$PLUGIN"
	pretend_upgraded slurmd slurmctld srun
	doctor
	assert_findings "warning slurm the running slurmctld is $RELEASE, but the plugin here is for $NEXT_RELEASE" \
		"warning slurm the running slurmd of n\[1-2\] is $RELEASE"
}

@test "a stale copy that Slurm passes over is no finding" {
	make_next_plugin
	own_conf "PluginDir=$PWD:$(sed -n 's/^PluginDir=//p' "$SLURM_CONF")"
	doctor --quick
	assert_findings
	run srun --mpi=wireup true
	assert_success
}

@test "a controller that does not answer costs only its own checks" {
	stop_controller
	doctor --timeout "$PATIENCE"
	assert_findings "warning slurm slurmctld does not answer: no answer within $PATIENCE s"
	assert_matches '^ok +(plugin|server) ' 2
}

@test "a missing slurm.conf is named at once, and so is a Slurm that does not run" {
	SLURM_CONF=/none/slurm.conf LIMIT=10 doctor
	assert_findings 'PROBLEM slurm cannot read /none/slurm.conf: No such file'
	cover login /bin/cat "$(realpath "$(command -v slurmd)")"
	doctor --quick
	assert_findings 'PROBLEM slurm "slurmd -V" names no release'
}

@test "a plugin that is missing, damaged, unreadable, older or short of a library" {
	mkdir folder
	cover login "$PWD/folder" "${PLUGIN%/*}"
	doctor --quick
	assert_findings "PROBLEM plugin there is no $PLUGIN"
	head -c 5000 "$WIREUP_BUILD/.libs/mpi_wireup.so" >folder/mpi_wireup.so
	doctor --quick
	assert_findings "PROBLEM plugin $PLUGIN is damaged"
	install -m 700 "$WIREUP_BUILD/.libs/mpi_wireup.so" folder
	doctor --quick
	assert_findings "PROBLEM plugin cannot read $PLUGIN: Permission denied"
	chmod 755 folder/mpi_wireup.so
	patchelf --add-needed libgone.so.1 folder/mpi_wireup.so
	doctor --quick
	assert_findings "PROBLEM plugin $PLUGIN needs libgone.so.1, which is not installed"
	sed s/wireup_version/wireup_nothing/g "$WIREUP_BUILD/.libs/mpi_wireup.so" >folder/mpi_wireup.so
	doctor --quick
	assert_findings "PROBLEM plugin $PLUGIN is not the plugin of wireup"
}

@test "an MpiDefault that names no plugin, also in an included file" {
	own_conf MpiDefault= 'Include more.conf'
	sed -i '/^MpiDefault=$/d' conf/slurm.conf
	printf 'mpidefault = \\\r\n  Wireup # the new one\r\n' >conf/more.conf
	doctor --quick
	assert_findings 'PROBLEM default MpiDefault=Wireup names no plugin'
	run srun true
	assert_failure
}

@test "a server that cannot run, or is of another version" {
	local version
	version=$(wireup --version | cut -d' ' -f2)
	sed "s/wireup-server $version/wireup-server 9${version:1}/" "$SERVER" >server
	cover login "$PWD/server" "$SERVER"
	doctor --quick
	assert_findings "PROBLEM server cannot run $SERVER: Permission denied"
	chmod 755 server
	doctor --quick
	assert_findings "PROBLEM server $SERVER is of wireup 9${version:1}, but the plugin is of $version"
}

@test "a libpmix that is broken, or of another major release" {
	local library major
	library=$(library_of "$SERVER" libpmix.so)
	cp "$library" whole
	touch libpmix
	cover login "$PWD/libpmix" "$library"
	doctor --quick
	assert_findings "PROBLEM server $SERVER: error while loading shared libraries: .*libpmix"
	cat whole >libpmix
	major=$("$SERVER" --version | sed -n '2s/^[^0-9]*\([0-9]\).*/\1/p')
	LC_ALL=C sed "s/PMIx $major\./PMIx 9./" whole >libpmix
	doctor --quick
	assert_findings "PROBLEM libpmix the server was built for libpmix $major.*, but gets 9\."
}

@test "whoever else can replace what root runs is named" {
	cp -r "${SERVER%/*}" folder
	cover login "$PWD/folder" "${SERVER%/*}"
	chown bob folder/wireup-server
	chgrp alice folder
	chmod g+w folder
	doctor
	assert_findings "warning server user bob can write to $SERVER, and so run code as root" \
		"warning server group alice can write to ${SERVER%/*},"
	run on_host login wireup doctor
	assert_matches '^note +server +not run' 1
	chown root: folder folder/*
	chmod o+w folder
	doctor --quick
	assert_findings "PROBLEM server any user can write to ${SERVER%/*},"
}

@test "a kernel that refuses pidfd, tcp_diag or seccomp" {
	run on_host n1 strace -f -b execve -o /dev/null -e quiet=all -e inject=pidfd_open,seccomp,prctl,sendto:error=ENOSYS \
		"${SERVER%/*}/wireup-doctor" doctor
	assert_findings 'PROBLEM kernel pidfd does not work' 'PROBLEM kernel tcp_diag does not work' \
		'PROBLEM kernel seccomp does not work'
}

@test "a scratch folder that is missing, root's alone or full, and a missing network" {
	own_conf
	printf 'WireupScratch=%s\nWireupNetwork=ib0\n' "$PWD/%n" >conf/mpi.conf
	check() { run on_host n1 env SLURM_CONF="$PWD/conf/slurm.conf" FI_PROVIDER=tcp wireup doctor; }
	check
	assert_matches "^PROBLEM +scratch +users cannot write to $PWD/%n \(WireupScratch\): No such file" 1
	assert_matches '^PROBLEM +network +no address on WireupNetwork=ib0$' 1
	mkdir -m 775 n1
	check
	assert_matches '^PROBLEM +scratch .*: Permission denied$' 1
	on_host n1 mount -t tmpfs -o size=4k none "$PWD/n1"
	at_end wireup-sandbox exec n1 umount "$PWD/n1"
	on_host n1 cp "$SLURM_CONF" "$PWD/n1"
	check
	assert_matches '^PROBLEM +scratch .*: No space left on device$' 1
}

@test "what Slurm or the plugin would ignore in mpi.conf" {
	own_conf
	printf '%b\n' '\xef\xbb\xbfWireupRelay=no' 'PMIxTimeout=5' 'WireupTimeout=2 min' 'WireupTimout=5' \
		'wireuplinger 5' '# WireupLinger=x' 'WireupProtocols=\e[2J' >conf/mpi.conf
	doctor
	assert_findings 'PROBLEM settings a byte order mark in mpi.conf hides WireupRelay' \
		'PROBLEM settings WireupTimeout=2 min in mpi.conf is ignored' \
		'PROBLEM settings mpi.conf has WireupTimout, which is no key' \
		'PROBLEM settings wireuplinger in mpi.conf has no "="' \
		'PROBLEM settings WireupProtocols=\\x1b\[2J in'
	assert_advice 'WireupTimeout= takes seconds'
	doctor --quick
	assert_findings
}

@test "settings in the wrong file, unreadable, or not yet read by the daemons" {
	own_conf WireupTimeout=5
	doctor --quick
	assert_findings 'PROBLEM slurm "srun -V" names no release' 'PROBLEM settings slurm.conf has WireupTimeout'
	own_conf
	printf 'wireupprotocols = PMIx, pmi2 # ours\r\n' >conf/mpi.conf
	doctor
	assert_findings 'warning settings WireupProtocols is pmix,pmi2 in mpi.conf, but pmix,pmi1,pmi2 in the running slurmctld'
	chmod 600 conf/mpi.conf
	doctor
	assert_findings 'warning settings cannot read .*/mpi.conf: Permission denied'
}

@test "port ranges that are too small for the cluster" {
	own_conf SrunPortRange=60001-60005
	doctor
	assert_findings 'PROBLEM ranges SrunPortRange has 5 ports, but one srun on all 2 nodes needs 6'
	own_conf MpiParams=ports=12000-12003
	doctor
	assert_findings 'warning ranges MpiParams=ports= leaves 4 ports for steps' \
		"warning ranges MpiParams=ports= leaves 4 ports for libwireup's ranks, .* 8 CPUs"
}

@test "no fabric provider, and no libfabric" {
	FI_PROVIDER=none doctor
	assert_findings 'warning fabric .*no libfabric provider has connected endpoints'
	assert_advice 'unset FI_PROVIDER'
	cover login /dev/null "$(realpath "$(pkg-config --variable=libdir libfabric)/libfabric.so.1")"
	doctor
	assert_findings 'warning fabric .*cannot load libfabric'
}

@test "a site's wrapper for srun does not hide Slurm's other programs" {
	printf '#!/bin/sh\nexec %s "$@"\n' "$(type -P srun)" >srun
	chmod +x srun
	PATH=$PWD:$PATH doctor
	assert_findings
	assert_matches '^ok +ranges ' 1
}

@test "bad usage is refused" {
	for words in '--timeout 0' '--timeout x' 'a b' '--quick a' --nothing; do
		# shellcheck disable=SC2086 # they are words
		doctor $words
		assert_status 2
		assert_matches '^wireup doctor: ' 1
	done
}
