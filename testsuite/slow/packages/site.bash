# A site: a throwaway copy of a bare Debian root, and its admin, who has sudo.
# Each test of a file goes on from the one before.
# shellcheck disable=SC2154 # bats sets them

load ../../cluster/harness/assert
load ../../cluster/admin

TOP=$(realpath "$BATS_TEST_DIRNAME/../../..")
WORK=$WIREUP_BUILD/packages-$(basename "$BATS_TEST_FILENAME" .bats)
# The root that the functions below act on.
SITE=site

built_with() {
	sed -n "s/^$1 = //p" "$WIREUP_BUILD/Makefile"
}

teardown_file() {
	rm -rf --one-file-system "$WORK"
}

admin_home() {
	echo "$WORK/$SITE/home/admin"
}

# as_site_root SCRIPT
as_site_root() {
	timeout --verbose --kill-after 10 $((600 * ${SLOWDOWN:-1})) unshare --mount "$TOP/tools/enter-root" "$WORK/$SITE" \
		DEBIAN_FRONTEND=noninteractive bash -ec "$1" </dev/null 3>&-
}

# as_admin SCRIPT: from a login shell, so with no sbin on the path.
as_admin() {
	as_site_root "exec setpriv --reuid admin --regid admin --init-groups env HOME=/home/admin bash -lec $(printf %q "cd; $1")"
}

# must SCRIPT: as the admin.
must() {
	run as_admin "$1"
	output=$(tail -n 60 <<<"$output")
	assert_success
}

# follow FOLDER NAME...: runs the guide's blocks there, and says how long they took.
follow() {
	local start=$SECONDS
	must "cd $1; $(guide_block "${@:2}")"
	echo "# ${*:2}: $((SECONDS - start)) s" >&3
}

# make_site SUITE PACKAGE...
make_site() {
	rm -rf --one-file-system "${WORK:?}/$SITE"
	mkdir -p "$WORK"
	cp -a "$WIREUP_CACHE/roots/bare-$1" "$WORK/$SITE"
	as_site_root "exec >/dev/null
		echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/throwaway
		echo 'APT::Get::Assume-Yes true;' >/etc/apt/apt.conf.d/throwaway
		apt-get -qq update
		apt-get -qq install --no-install-recommends sudo ${*:2}
		useradd --create-home admin
		chmod 755 /home/admin
		printf '%s\n' 'Defaults !fqdn, env_keep += DEBIAN_FRONTEND' 'admin ALL = NOPASSWD: ALL' >/etc/sudoers.d/admin"
}

# make_cluster_site SUITE: Slurm, what the sandbox needs, and no compiler.
make_cluster_site() {
	make_site "$1" slurmctld slurmd slurm-client munge iproute2 procps
}

give_tarball() {
	make -C "$WIREUP_BUILD" dist >/dev/null
	cp "$WIREUP_BUILD/wireup-$(built_with VERSION).tar.gz" "$(admin_home)"
}

# Of what is committed.
clone_repository() {
	git -c safe.directory='*' clone --quiet --bare --no-local "$TOP" "$(admin_home)/wireup.git"
	must 'sudo chown -R admin wireup.git; sudo apt-get install --no-install-recommends git'
	follow '~; url=file://$PWD/wireup.git' clone
}

# offer_suite SUITE: apt now prefers that release's packages.
offer_suite() {
	as_site_root "awk '{ \$3 = \"$1\"; print }' /etc/apt/sources.list >/etc/apt/sources.list.d/next.list; apt-get -qq update"
}

slurm_release() {
	as_site_root 'slurmd -V' | cut -d ' ' -f 2
}

# on_cluster SCRIPT: as root, in a sandbox whose slurm.conf has the guide's
# default and no PluginDir. Sets what "run" would.
on_cluster() {
	run as_admin "sudo wireup-sandbox --root -N2 -c PluginDir= -c $(guide_block default) bash -ec $(printf %q "$1")"
}

assert_ping_runs() {
	on_cluster 'wireup-sandbox exec --user alice login srun -N2 wireup ping'
	assert_success && assert_matches '^pairs +1 passed, 0 failed' 1
}

# MPI comes after the ping, since its packages would hide a missing dependency.
assert_main_job_runs() {
	assert_ping_runs
	cp "$TOP/examples/hello_mpi.c" "$(admin_home)"
	must 'sudo apt-get install --no-install-recommends gcc libc6-dev libopenmpi-dev openmpi-bin; mpicc -o hello_mpi hello_mpi.c'
	on_cluster 'wireup-sandbox exec --user alice login srun -N2 -n4 /home/admin/hello_mpi'
	assert_success && assert_matches '^rank [0-3] of 4 on n[12] heard from rank [0-3]$' 4
}
