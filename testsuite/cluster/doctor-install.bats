# wireup doctor leads an admin from "make install" to a working site.
# sandbox: --nodes 2
# sandbox: --conf PluginDir=

load doctor

@test "its PluginDir line works, and daemons that predate it are found" {
	doctor
	assert_findings "PROBLEM plugin Slurm does not look in ${PLUGIN%/*}$"
	grep -o 'PluginDir=[^ ]*' <<<"$output" >>"$SLURM_CONF"
	run as_user srun --mpi=list
	assert_matches '^\s+(wireup|pmi2)$' 2
	# Slurm tells a daemon's start in seconds.
	sleep 1
	cp "$PLUGIN" .
	for node in n1 n2; do cover $node "$PWD/mpi_wireup.so" "$PLUGIN"; done
	run srun -N2 wireup doctor
	assert_matches '^(warning +slurm|note +trial) +on n\[1-2\]: .*slurmd (has run since before|is older than) the plugin' 1
	assert_matches '^warning +slurm +the running slurmctld has not loaded the plugin' 1
	assert_matches '^note +trial ' 1
	assert_success
}
