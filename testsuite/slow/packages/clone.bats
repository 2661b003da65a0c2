# A clone of a git URL, installed from source on Debian 12.
# sandbox: none
# shellcheck disable=SC2154 # bats sets them

load site

@test "the main job runs from a clone, with the checkout gone" {
	make_cluster_site bookworm
	clone_repository
	follow wireup build-needs autoreconf make-install
	mv "$(admin_home)"/wireup{,.git} "$WORK"
	assert_main_job_runs
}

@test "make uninstall leaves no file" {
	mv "$WORK/wireup" "$(admin_home)"
	follow wireup uninstall
	run as_admin 'find /usr/local /usr/lib ! -type d -path "*wireup*"'
	assert_output ''
}

@test "a prefix of its own holds the plugin, and its guard is put in place" {
	must 'cd wireup; make distclean; ./configure --prefix=/opt/wireup --with-slurm-source="$(tools/get-slurm-source)"
		make -j"$(nproc)"; sudo make install; cd; rm -rf wireup'
	follow '~' guard
	must 'grep "^ExecStartPre=.* /opt/wireup/libexec/wireup/wireup-guard" /etc/systemd/system/slurmd.service.d/wireup.conf'
	must "sudo /opt/wireup/bin/wireup-sandbox -N2 -c $(guide_block plugin-dir | sed "s/x86_64/$(uname -m)/") \
		srun --mpi=wireup -N2 /opt/wireup/bin/wireup ping"
	assert_matches '^pairs +1 passed, 0 failed' 1
}
