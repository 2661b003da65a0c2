# What the site-*.bats files share.
# shellcheck disable=SC2034,SC2154 # the harness and bats set and read them

load wireup

# Open MPI would try every network, or in some packages only loopback.
export OMPI_MCA_btl_tcp_if_include=eth0

# configure LINE...: makes these mpi.conf, and waits until the nodes follow it.
# A last line, which differs each time, shows when they do.
configure() {
	local node mark=$((10000 + RANDOM))
	printf '%s\n' "$@" "WireupLinger=$mark" >"${SLURM_CONF%/*}/mpi.conf"
	# Since 23.11 a new slurmd takes over, under another name.
	IGNORE_LEFTOVERS=" slurmd -D -N "
	scontrol reconfigure
	for node in $(sinfo --noheader --Node --format %N); do
		eventually 30 has_linger "$node" "$mark" || return
	done
}

has_linger() {
	[[ $(WIREUP_LINGER=86400 srun --mpi=wireup -w "$1" true 2>&1) == *"=$2 "* ]]
}

# add_ib0 HOST...: joins them in a second network, where nK is 10.88.0.K and
# fd88::K, and the login host ends in 254.
add_ib0() {
	local host number
	ip -n switch link add fabric up type bridge
	for host; do
		number=${host#n}
		[[ $host != login ]] || number=254
		ip -n switch link add "ib-$host" up master fabric type veth peer name ib0 netns "$host"
		ip -n "$host" address add "10.88.0.$number/24" dev ib0
		ip -n "$host" address add "fd88::$number/64" dev ib0 nodad
		ip -n "$host" link set ib0 up
	done
}

# assert_wires_up NODES: each protocol, and "wireup ping", with no warning.
assert_wires_up() {
	local protocol
	for protocol in "${PROTOCOLS[@]}"; do
		play -N"$1" -n$(($1 + 1)) -- "$protocol" init rounds=1 finalize
		assert_quiet_success || return
	done
	run srun --mpi=wireup -N"$1" wireup ping --all
	assert_success && assert_contains ' passed, 0 failed' && refute_contains wireup:
}

# assert_mpi_world MPI HOSTS SRUN_OPTION...
assert_mpi_world() {
	use_mpi "$1"
	run srun --mpi=wireup "${@:3}" "$MPI_PROGRAMS/world"
	assert_world "$2"
}

# show_listeners SRUN_OPTION...: runs a step on n1 and n2, and sets $output to the
# addresses at which their slurmstepd listen.
show_listeners() {
	local node listeners
	rm -f running go
	play_aside step -w 'n[1-2]' "$@" -- pmi2 init rounds=1 0:touch=running await=go finalize
	eventually 20 test -e running || return
	listeners=$(for node in n1 n2; do
		on_host $node ss --no-header --numeric --tcp --processes --listening |
			awk '/slurmstepd/ && $4 !~ /^127/ { print $4 }'
	done)
	touch go
	finish step
	assert_quiet_success || return
	output=$listeners
	mapfile -t lines <<<"$listeners"
}

# show_rank_listeners SRUN_OPTION...: "rank R listens on ADDRESS PORT".
show_rank_listeners() {
	run srun --mpi=wireup "$@" "$PROGRAMS/fabric_setup" address
	assert_success
}
