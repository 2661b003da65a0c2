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
	assert_findings 'warning slurm on n\[1-2\]: slurmd has run since before the plugin was installed' \
		'warning slurm the running slurmctld has not loaded the plugin'
	assert_matches '^note +trial +no step was wired up' 1
}
