# The RPM spec, under Debian's rpmbuild. With no RPM database there, nothing
# checks the names of its dependencies, and nothing is installed.
# sandbox: none
# shellcheck disable=SC2154 # bats sets them

load site

# query PACKAGE OPTION
query() {
	run as_admin "rpm -qp $2 rpmbuild/RPMS/*/$1-$(built_with VERSION)-*.rpm"
	assert_success
}

@test "the spec builds from the tarball" {
	make_site bookworm rpm
	give_tarball
	follow '~' unpack build-needs
	must 'sudo apt-get install --no-install-recommends gfortran'
	follow '~; slurm_source=$(wireup-*/tools/get-slurm-source); rpmbuild() { command rpmbuild --nodeps "$@"; }' build-rpms
}

@test "the plugin requires its Slurm, and the library and the header are apart" {
	query wireup --requires
	assert_matches '^slurm = 22\.05\.8$' 1
	query wireup --list
	assert_matches '/slurm/mpi_wireup\.so$' 1
	assert_matches '/wireup-server$' 1
	assert_matches 'libwireup\.so|wireup\.h' 0
	query libwireup --provides
	assert_contains 'libwireup.so.1('
	query libwireup-devel --list
	assert_matches '/wireup\.(h|pc)$' 2
	query wireup-gaspi --provides
	assert_contains 'libGPI2.so.1('
	query wireup-gaspi-devel --list
	assert_matches '/(GASPI\.h|gaspi\.mod|GPI2\.pc|gaspi_run)$' 4
}
