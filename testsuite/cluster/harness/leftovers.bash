# Finds what a step left behind. The login host sees into every node, so this
# takes a few commands however many nodes there are.

# The sandbox's own processes and slurmd belong on a node; root's on the login host.
# A slurmd that has started itself anew is known only by its arguments.
list_processes() {
	ps -e -o pidns=,pid=,user=,comm=,args= | awk -v login="$(stat -L -c %i /proc/1/ns/pid)" '
		$1 == login ? $3 != "root" : $5 !~ /(^|\/)slurmd$/ && $4 != "wireup-sandbox" {
			$1 = $4 = ""
			print "process" $0
		}'
}

# TCP listeners and named Unix sockets, as the kernel's tables have them.
list_sockets() {
	awk 'FILENAME ~ /unix$/ ? FNR > 1 && NF > 7 : $4 == "0A" {
		split(FILENAME, path, "/")
		print "socket", path[5], FILENAME ~ /unix$/ ? $8 : $2
	}' "$WIREUP_SANDBOX"/hosts/n*/root/proc/1/net/{tcp*,unix}
}

list_files() {
	find "$WIREUP_SANDBOX"/hosts/n*/root/{tmp,var/tmp,dev/shm,var/spool} -xdev \
		! -name 'cred_state*' ! -name 'hwloc_topo_whole.xml' ! -name 'sanitizer.*' -printf 'file %p\n'
}

# Slurm keeps its own top cgroup and each user's between jobs.
list_cgroups() {
	find /sys/fs/cgroup -type d -regextype posix-extended \
		! -regex '.*/(slurm(_n[0-9]+)?|uid_[0-9]+|system)' -printf 'cgroup %p\n'
}

# Things vanish while they are listed, which is no error.
take_inventory() {
	{
		timeout 5 squeue --noheader --format 'job %i %T'
		list_processes
		list_sockets
		list_files
		list_cgroups
	} 2>/dev/null || true
}

# Only what is new counts, so that one leak fails one test.
note_inventory() {
	take_inventory >"$BATS_TEST_TMPDIR/inventory"
}

# With an extern step, 24.11 now and then leaves this, also under --mpi=none.
left_by_slurm() {
	if grep -qsix 'PrologFlags=Contain' "${SLURM_CONF-}"; then
		echo '^cgroup .*/freezer/.*/job_[0-9]+$'
	else
		echo '^$'
	fi
}

nothing_is_left() {
	leftovers=$(take_inventory | grep -vxFf "$BATS_TEST_TMPDIR/inventory" |
		grep -vE -e "${IGNORE_LEFTOVERS:-^$}" -e "$(left_by_slurm)") || true
	[[ ! $leftovers ]]
}

# Slurm and the plugin may take a moment to tidy up.
assert_nothing_left() {
	eventually "${LEFTOVER_SECONDS:-5}" nothing_is_left 2>/dev/null ||
		fail "left behind:" "$leftovers"
}
