# srun --container, with crun as the job's user.
# sandbox: --nodes 2
# shellcheck disable=SC2154 # bats sets $output

load containers

setup() {
	cluster_setup
	as_user unshare --user true || skip "users cannot make user namespaces here"
	local crun="crun --rootless=true --cgroup-manager=disabled --root=$PWD/state" name=%n.%j.%s.%t
	make_root bundle/rootfs
	install -d -o alice state
	crun spec --rootless --bundle bundle
	jq --args '.mounts += [$ARGS.positional[] | {destination: ., source: ., type: "none", options: ["rbind"]}]
		| del(.linux.namespaces[] | select(.type == "network" or .type == "uts" or .type == "cgroup"))
		| del(.mounts[] | select(.type == "cgroup")) | del(.hostname)' \
		"${IMAGE_FOLDERS[@]}" "$PWD" <bundle/config.json >config.json
	mv config.json bundle
	cat >"$WIREUP_SANDBOX/etc/slurm/oci.conf" <<-EOT
		RunTimeQuery="$crun state $name"
		RunTimeKill="$crun kill -a $name"
		RunTimeDelete="$crun delete --force $name"
		RunTimeRun="$crun run --preserve-fds 4096 --bundle %b $name"
	EOT
	container=(--container "$PWD/bundle")
}

slurm_is_22_05() {
	[[ $(srun --version) == *' 22.05.'* ]]
}

needs_23_02() {
	! slurm_is_22_05 || skip "Slurm 22.05 gives a container no variable of a rank's"
}

@test "no file that Slurm writes for a container has the step's secret" {
	start step srun --mpi=wireup -w n1 "${container[@]}" sh -c "touch $PWD/running; until [ -e $PWD/go ]; do sleep 0.05; done"
	eventually 10 test -e running
	run grep -rh 'SLURM_STEP_ID\|SLURM_WIREUP' "$WIREUP_SANDBOX"/hosts/n1/root/var/spool/slurmd/oci-job*
	assert_contains SLURM_STEP_ID
	# A ticket with port 0 opens nothing.
	assert_matches 'SLURM_WIREUP_TICKET=[^0]' 0
	touch go
	finish step
	assert_success
}

@test "Slurm 22.05's user is told that MPI cannot work" {
	slurm_is_22_05 || skip "only Slurm 22.05 is so limited"
	run srun --mpi=wireup -N2 -n2 "${container[@]}" true
	assert_success
	assert_message 'srun --container needs Slurm 23.02 or later for MPI: an MPI program would run as one-rank jobs'
	# Without oci.conf, Slurm ignores the option.
	rm "$WIREUP_SANDBOX/etc/slurm/oci.conf"
	play -n1 "${container[@]}" -- pmi1 init fence say=ran
	assert_failure
	assert_contains 'wireup: srun --container needs Slurm 23.02'
}

@test "every protocol works, and a crash is named" {
	needs_23_02
	each_protocol_works "${container[@]}"
	run srun --mpi=wireup -N2 -n3 "${container[@]}" "$ACTOR" pmix init fence 1:exit=3 sleep=20000
	assert_status 3
	assert_message 'rank 1 on n1 exited with code 3 before it finalized'
}

@test "Open MPI and MPICH run" {
	needs_23_02
	local mpi
	for mpi in openmpi5 mpich5; do
		use_mpi $mpi
		moves_bulk "${container[@]}"
	done
}

@test "children run in their parent's container" {
	needs_23_02
	cp /bin/echo bundle/rootfs/inside
	run srun --mpi=wireup -n1 "${container[@]}" "$PROGRAMS/sire" n=2 run=/inside run=contained spawn \
		n=1 wdir=/usr run=pwd spawn
	assert_success
	assert_matches '^(contained|/usr)$' 3
}
