# Bound ranks' locality, beside mpirun's. On a machine with one socket, the
# node's topology is simulated: a made-up sysfs puts the CPUs on two.
# sandbox: --nodes 1
# sandbox: --conf TaskPlugin=task/affinity,task/cgroup --cgroup-conf ConstrainCores=yes
# shellcheck disable=SC2016,SC2154 # for the task's shell; bats sets $output

load wireup

SYSTEM=/sys/devices/system

# mask_of LIST: "0-2,4" is 0x17.
mask_of() {
	sed 's/^/pu:/; s/,/ pu:/g' <<<"$1" | xargs hwloc-calc --disallowed --taskset --physical-input
}

sysfs_mask_of() {
	hwloc-calc "$1" | sed 's/0x//g'
}

# Even CPUs are one socket and NUMA node, and odd ones the other.
simulate_two_sockets() {
	local fake=$WIREUP_SANDBOX/home/alice/sysfs cpu folder sockets=(0x0 0x0) cpus
	IFS=, read -ra cpus < <(hwloc-calc --disallowed --physical-output --intersect pu all)
	for cpu in "${cpus[@]}"; do
		sockets[cpu % 2]=$(hwloc-calc "${sockets[cpu % 2]}" "$(mask_of "$cpu")")
	done
	for cpu in "${cpus[@]}"; do
		folder=$fake/cpu/cpu$cpu/topology
		mkdir -p "$folder" "$fake/node/node$((cpu % 2))"
		echo "$cpu" >"$folder/core_id"
		echo $((cpu % 2)) >"$folder/physical_package_id"
		sysfs_mask_of "$(mask_of "$cpu")" | tee "$folder/core_cpus" >"$folder/thread_siblings"
		sysfs_mask_of "${sockets[cpu % 2]}" | tee "$folder"/{package_cpus,core_siblings} \
			>"$fake/node/node$((cpu % 2))/cpumap"
	done
	cp $SYSTEM/cpu/{online,possible,present} "$fake/cpu"
	echo 0-1 | tee "$fake/node/possible" >"$fake/node/online"
	on_host n1 mount --bind "$fake/cpu" $SYSTEM/cpu
	on_host n1 mount --bind "$fake/node" $SYSTEM/node
	# The processor and the cpuset would each tell the truth.
	export HWLOC_COMPONENTS=-x86 HWLOC_ALLOW=all
	echo '# the topology is simulated' >&3
}

setup_file() {
	(($(nproc) > 1)) || skip "this machine has one CPU"
	(($(hwloc-calc --number-of package all) > 1)) || simulate_two_sockets
}

# splits_as_under_mpirun BINDING: srun is given the CPUs that mpirun chose.
splits_as_under_mpirun() {
	local expected cpus masks=''
	run on_host --user alice n1 env "${mpi_variables[@]}" "$MPIEXEC" -n 4 --oversubscribe \
		--map-by socket --bind-to "$1" "$MPI_PROGRAMS/split"
	assert_success
	assert_matches '^rank=' 4
	mapfile -t expected < <(sort <<<"$output")
	while read -r cpus; do
		masks+=,$(mask_of "$cpus")
	done < <(printf '%s\n' "${expected[@]}" | sed 's/.* cpus=\([^ ]*\) .*/\1/')
	run srun --mpi=wireup --exclusive -n4 --cpu-bind="mask_cpu:${masks#,}" "$MPI_PROGRAMS/split"
	assert_success
	assert_lines "${expected[@]}"
}

splits_by_socket() {
	use_mpi "$1"
	splits_as_under_mpirun socket:overload-allowed
	assert_matches '^rank=0 .* node=0,1,2,3 socket=0(,[12])? numa=0(,[12])? '
	splits_as_under_mpirun none
	assert_matches '^rank=0 .* node=0,1,2,3 socket=0 numa=0 '
}

@test "Open MPI 4 splits by socket and NUMA node as under mpirun" { splits_by_socket openmpi4; }
@test "Open MPI 5 splits by socket and NUMA node as under mpirun" { splits_by_socket openmpi5; }

@test "a rank's keys follow the binding it was launched with, whatever others do first" {
	local first second
	first=$(hwloc-calc --disallowed --physical-output --intersect pu package:0.pu:0)
	second=$(hwloc-calc --disallowed --physical-output --intersect pu package:1.pu:0)
	[[ $second ]] || first=0 second=1
	# Rank 1 moves itself, and only then does rank 0 start the server.
	run srun --mpi=wireup --exclusive -n3 --cpu-bind="map_cpu:$first,$second,$second" sh -c '
		[ $SLURM_PROCID != 1 ] || set -- taskset -c $0 "$@"; exec "$@"' "$first" \
		"$ACTOR" pmix 1:touch=moved await=moved init place fence finalize
	assert_success
	assert_matches "^0: own pmix.(cpuset=$first|pkgrank=0|locstr=SK0:.*:NM.*)$" 3
	assert_matches "^1: own pmix.(cpuset=$second|pkgrank=0|locstr=SK1:.*:NM.*)$" 3
	assert_matches "^2: own pmix.(cpuset=$second|pkgrank=1|locstr=SK1:.*:NM.*)$" 3
}
