# Every host refuses all but Slurm's ports and those that the manual names.
# sandbox: --nodes 3
# sandbox: --conf SrunPortRange=61000-61099 --conf MpiParams=ports=12000-12099
# sandbox: --mpi-conf WireupRelay=no

load site

# allow HOST PORTS
allow() {
	on_host "$1" nft -f - <<-EOT
		table inet firewall
		delete table inet firewall
		table inet firewall {
			chain input {
				type filter hook input priority 0
				iif lo accept
				ct state established accept
				tcp dport { $2 } accept
				reject with tcp reset
			}
		}
	EOT
}

# open_between_nodes PORTS
open_between_nodes() {
	local node
	allow login 6817,61000-61099
	for node in n1 n2 n3; do allow $node "6818,$1"; done
}

@test "with MpiParams=ports=, that range is enough between nodes" {
	open_between_nodes 12000-12099
	assert_wires_up 3
}

@test "a node and its ranks fill exactly the step's reserved ports" {
	local port ports
	open_between_nodes 12000-12099
	# shellcheck disable=SC2016 # expanded in the task
	show_rank_listeners -N2 --ntasks-per-node=3 sh -c 'echo "reserved $SLURM_STEP_RESV_PORTS"; exec "$@"' -
	ports=$(scontrol show hostnames "[$(sed -n '/^reserved /{s///p;q}' <<<"$output")]")
	assert_equal "$(wc -l <<<"$ports")" 4
	assert_matches "listens on .* ($(paste -sd '|' <<<"$ports"))$" 6
	show_listeners --resv-ports=1
	port=${lines[0]##*:}
	assert_matches ":$port$" 2
}

@test "too few reserved ports, or made-up ones, lead only to the rest of the range" {
	open_between_nodes 12000-12099
	show_rank_listeners -N2 -n6 --resv-ports=1
	assert_matches 'listens on .* 120[0-9]{2}$' 6
	SLURM_STEP_RESV_PORTS=999 show_listeners --resv-ports=0
	assert_matches ':120[0-9]{2}$' 2
}

@test "with relaying off, a closed range ends the step and is named" {
	open_between_nodes 61000-61099
	play -N3 -- pmix init rounds=1 finalize
	assert_status 1
	assert_message 'n[1-3] cannot connect to n[1-3] \(Connection refused\), and relaying is off \(WireupRelay\): open TCP ports 12000-12099 between nodes'
}

@test "wireup's own keys come first, and their ranges are enough" {
	configure WireupNodePorts=7000-7000 WireupRankPorts=7100-7109 WireupRelay=no
	open_between_nodes 7000,7100-7109
	assert_wires_up 3
	open_between_nodes 7000,8000-8019
	OMPI_MCA_btl_tcp_port_min_v4=8000 OMPI_MCA_btl_tcp_port_range_v4=20 \
		assert_mpi_world openmpi4 'n1 n1 n2 n3' -N3 -n4
}

@test "without MpiParams, SrunPortRange is enough" {
	sed -i /^MpiParams/d "$SLURM_CONF"
	configure WireupRelay=no
	open_between_nodes 61000-61099
	assert_wires_up 3
}
