# The tarball: installed on Debian 12, and rebuilt once Slurm is Debian 13's.
# sandbox: none
# shellcheck disable=SC2154 # bats sets them

load site

# What systemd runs before slurmd, and then the nodes' reasons.
run_guard() {
	local dropin=/usr/local/lib/systemd/system/slurmd.service.d/wireup.conf
	on_cluster "$1 wireup-sandbox exec n1 sh -c \"\$(sed -n 's/^ExecStartPre=//p' $dropin)\"; sinfo -hR -o '%N: %E'"
	assert_success
}

@test "the main job runs from the tarball, with the source gone" {
	make_cluster_site bookworm
	give_tarball
	follow '~' unpack build-needs make-install
	must 'rm -rf wireup-*; ! command -v lowdown'
	assert_main_job_runs
	run_guard ''
	assert_output ''
}

@test "a newer Slurm refuses the plugin, and the guard drains the node" {
	offer_suite trixie
	must 'sudo apt-get install --no-install-recommends slurmd slurmctld slurm-client libslurm-dev libpmix-dev'
	on_cluster 'srun true'
	assert_failure
	assert_matches 'Incompatible Slurm plugin .*22\.05\.8'
	run_guard ''
	assert_contains "n1: wireup is built for Slurm 22.05.8, not $(slurm_release): run wireup-rebuild"
}

@test "where wireup is not the default, the guard only warns" {
	run_guard 'sed -i /^MpiDefault/d $SLURM_CONF; scontrol reconfigure;'
	assert_contains 'wireup: the plugin is built for Slurm 22.05.8'
	refute_contains 'n1: '
}

@test "one command mends it" {
	follow '~' rebuild
	run_guard ''
	assert_output ''
	assert_main_job_runs
}
