# wireup doctor on sites of other shapes, each in a sandbox of its own.
# sandbox: none

load ../cluster/doctor

setup() { :; }
teardown() { :; }

# on_site SCRIPT SANDBOX_OPTION...: runs it as root on the login host.
on_site() {
	run timeout --verbose --kill-after 10 $((100 * ${SLOWDOWN:-1})) \
		wireup-sandbox --root --share "$WIREUP_BUILD" "${@:2}" bash -ec "$1" 3>&-
}

assert_healthy() {
	assert_findings && assert_matches "^ok +nodes +$1 checked$" 1 && assert_matches '^ok +trial ' 2
}

@test "IPv6 alone" {
	on_site 'srun -N3 wireup doctor' --nodes 3 --ip 6
	assert_healthy 3
}

@test "both kinds of address, and no port range" {
	on_site 'srun -N3 wireup doctor' --nodes 3 --ip both --conf SrunPortRange=
	assert_healthy 3
}

@test "nodes whose names resolve to nothing, two on each host" {
	on_site 'srun -N4 wireup doctor' --nodes 2 --conf MpiParams=ports=12000-12099 \
		--conf 'NodeName=a[1-2] NodeHostname=n[1-2] Port=7001 CPUs=4' \
		--conf 'NodeName=b[1-2] NodeHostname=n[1-2] Port=7002 CPUs=4' \
		--conf SlurmdSpoolDir=/var/spool/slurmd/%n --conf SlurmdPidFile=/var/spool/slurmd/%n.pid
	assert_healthy 4
}

@test "configless nodes, on which each job has its own /dev/shm" {
	on_site 'srun -N2 wireup doctor' --nodes 2 --conf SlurmctldParameters=enable_configless \
		--conf JobContainerType=job_container/tmpfs --conf PrologFlags=Contain \
		--file job_container.conf:AutoBasePath=true --file job_container.conf:BasePath=/var/tmp/jobs \
		--mpi-conf WireupNodePorts=7000-7009
	assert_healthy 2
	assert_matches '^ok +settings +WireupNodePorts=7000-7009$' 1
}

@test "a login host without a slurm.conf asks the controller" {
	# shellcheck disable=SC2016 # expanded in the sandbox
	on_site 'mount -t tmpfs empty /etc/slurm; mount -t tmpfs empty /run/slurm || true
		env -u SLURM_CONF SLURM_CONF_SERVER=login wireup doctor' \
		--nodes 1 --conf SlurmctldParameters=enable_configless --mpi-conf WireupTimeout=7
	assert_findings
	assert_matches '^ok +settings +WireupTimeout=7$' 1
}

@test "a WireupNetwork with the same address on every node" {
	# shellcheck disable=SC2016 # expanded in the sandbox
	on_site 'for node in n1 n2; do
			ip -n $node link add docker0 up type veth peer name guest0
			ip -n $node link set guest0 up
			ip -n $node address add 172.17.0.1/16 dev docker0
		done
		srun -N2 wireup doctor' --nodes 2 --mpi-conf WireupNetwork=docker0
	assert_findings 'PROBLEM ports links: no node reaches another .*another host answered' 'PROBLEM ports libwireup'
	assert_advice 'WireupNetwork=docker0'
}

@test "a WireupNetwork whose subnets leave out the other node" {
	on_site 'ip -n n1 address add 10.1.0.1/24 dev eth0 label eth0:1
		ip -n n2 address add 10.2.0.1/24 dev eth0 label eth0:1
		for node in n1 n2; do ip -n $node route add default dev eth0; done
		srun -N2 wireup doctor' --nodes 2 --mpi-conf WireupNetwork=eth0:1
	assert_findings 'PROBLEM ports links: .*outside the subnets of WireupNetwork'
}

@test "40 nodes try a sample of pairs, and their faults take a few lines" {
	# shellcheck disable=SC2016 # expanded in the sandbox
	on_site 'for i in $(seq 2 2 40); do wireup-sandbox exec n$i mount -t tmpfs -o ro none /tmp; done
		for node in n7 n8 n33; do
			wireup-sandbox exec $node nft "add table inet wall
				add chain inet wall in { type filter hook input priority 0; }
				add rule inet wall in tcp dport 20000-20099 drop"
		done
		srun -N40 wireup doctor --timeout 60' --nodes 40 --mpi-conf WireupNodePorts=20000-20099
	assert_findings 'PROBLEM scratch on n\[2,4,.*,40\]: ' 'PROBLEM ports links: no node reaches n\[7-8,33\] \('
	assert_matches '^ok +nodes +40 checked$' 1
	((${#lines[@]} < 20))
}
