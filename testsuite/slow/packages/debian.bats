# Debian's packages: built on one host, installed on another, and upgraded with
# Slurm from Debian 12's release to Debian 13's.
# sandbox: none
# shellcheck disable=SC2154 # bats sets them

load site

# build_packages SUITE: in a bare root of that name, which keeps only the packages.
build_packages() {
	# shellcheck disable=SC2034 # for site.bash
	local SITE=$1
	make_site "$1"
	clone_repository
	follow wireup build-debs
	must 'mv wireup/*.deb .; rm -rf wireup wireup.git'
	must 'sudo apt-get install --no-install-recommends lintian'
	run as_admin 'lintian --fail-on error,warning ./*.deb'
	assert_success && assert_output ''
}

# bring_packages SUITE
bring_packages() {
	rm -f "$(admin_home)"/*.deb
	cp "$(SITE=$1 admin_home)"/*.deb "$(admin_home)"
}

# repack PACKAGE VERSION: as PACKAGE.deb, to stand for an update that Debian lacks.
repack() {
	must "apt-get download $1; dpkg-deb -R $1_*.deb $1.d; rm $1_*.deb
		sed -i 's/^Version: .*/Version: $2/' $1.d/DEBIAN/control; dpkg-deb -Znone -b $1.d $1.deb; rm -r $1.d"
}

@test "a bare Debian 12 builds packages from a clone, and lintian finds nothing" {
	build_packages bookworm
	assert_equal "$(dpkg-deb --field "$(SITE=bookworm admin_home)"/wireup_*.deb Version)" "$(built_with VERSION)+slurm22.05.8"
}

@test "the main job runs from them, on a host without the source" {
	make_cluster_site bookworm
	bring_packages bookworm
	follow '~' install-debs
	run as_admin 'dpkg -L wireup libwireup1'
	assert_matches '/slurm-wlm/mpi_wireup\.so$' 1
	assert_matches '\.(h|pc|la)$' 0
	assert_main_job_runs
}

@test "a program is built with libwireup-dev alone" {
	must 'sudo apt-get install --no-install-recommends pkgconf ./libwireup-dev_*.deb
		gcc -o ring /usr/share/doc/wireup/examples/ring.c $(pkg-config --cflags --libs wireup)'
	on_cluster 'wireup-sandbox exec --user alice login srun -N2 /home/admin/ring'
	assert_success
}

@test "a GASPI program is built with wireup-gaspi alone, in C and in Fortran" {
	must 'sudo apt-get install --no-install-recommends gfortran ./libgpi2-1_*.deb ./wireup-gaspi_*.deb
		gcc -o halo /usr/share/doc/wireup/examples/halo.c $(pkg-config --cflags --libs GPI2)
		echo "use gaspi; use gaspi_ext; print *, gaspi_error_str(GASPI_SUCCESS); end" >words.f90
		gfortran -o words words.f90 $(pkg-config --cflags --libs GPI2); ./words'
	on_cluster 'wireup-sandbox exec --user alice login gaspi_run -n 2 /home/admin/halo'
	assert_success
	assert_matches ' of 1000\.000$' 2
}

@test "dpkg refuses Slurm's next micro release, and takes a patch to this one" {
	repack slurm-wlm-basic-plugins 22.05.9-1
	run as_admin 'sudo dpkg -i slurm-wlm-basic-plugins.deb'
	assert_failure
	assert_contains 'wireup conflicts with slurm-wlm-basic-plugins'
	must 'sudo apt-get check'
	repack slurm-wlm-basic-plugins 22.05.8-99
	must 'sudo dpkg --no-act -i slurm-wlm-basic-plugins.deb'
}

@test "wireup-rebuild makes the packages again, with no checkout" {
	follow '~' rebuild-debs
	must 'ls new-wireup/wireup_*.deb'
}

@test "a running step survives their installation" {
	on_cluster 'cd /run
		srun -N2 sh -c "touch started\$SLURM_NODEID; until test -e go; do sleep 0.1; done; exec wireup ping" &
		until test -e started0 -a -e started1; do sleep 0.1; done
		dpkg -i /home/admin/new-wireup/{wireup,libwireup1}_*.deb
		touch go
		wait $!'
	assert_success
	assert_contains 'Unpacking wireup'
	assert_matches '^pairs +1 passed, 0 failed' 1
}

@test "apt keeps Debian 13's Slurm back, and does not drop wireup for it" {
	offer_suite trixie
	for command in upgrade dist-upgrade; do
		run as_admin "apt-get --simulate $command"
		assert_success
		assert_matches '^Inst libc6 '
		assert_matches '^(Inst|Remv) (slurmd|slurmctld|slurm-client|slurm-wlm-basic-plugins|wireup) ' 0
	done
	run as_admin 'sudo apt-get install slurmd slurmctld slurm-client'
	assert_failure
	assert_contains wireup
	assert_equal "$(slurm_release)" 22.05.8
	assert_ping_runs
}

@test "a bare Debian 13 builds packages too, and lintian finds nothing" {
	build_packages trixie
}

@test "installing those upgrades Slurm with them, and the main job runs" {
	bring_packages trixie
	follow '~' install-debs
	[[ $(slurm_release) == 24.11.* ]]
	assert_main_job_runs
}

@test "the package is removed as the guide says" {
	follow '~' remove-debs
	run as_admin 'find /usr -name mpi_wireup.so -o -name wireup-server'
	assert_output ''
}
