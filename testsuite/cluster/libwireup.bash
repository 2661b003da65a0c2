# What the libwireup*.bats files share.

# scenario PROGRAM NAME NODES RANKS: every rank of fabric_PROGRAM passes it.
scenario() {
	run srun --mpi=wireup --overcommit -N "$3" -n "$4" "$PROGRAMS/fabric_$1" "$2"
	assert_success
	assert_matches '^rank [0-9]+ passed$' "$4"
}

# with_providers "NAME..." COMMAND...: runs it for each, in a folder of its own.
with_providers() {
	local provider
	for provider in $1; do
		# libfabric 1.18 merged net into tcp.
		[[ $provider != net ]] || pkg-config --max-version 1.17.99 libfabric || continue
		echo "provider: $provider"
		cd "$(as_user mktemp -d -p "$PWD")" || return 1
		chmod 1777 .
		FI_PROVIDER=$provider "${@:2}"
	done
}

# libfabric 1.18 gave tcp connectionless endpoints of its own.
with_each_connectionless_provider() {
	local own=tcp
	pkg-config --atleast-version 1.18 libfabric || own=sockets
	CONNECTIONLESS=1 with_providers "tcp;ofi_rxm $own" "$@"
}

with_each_provider() {
	with_providers "tcp sockets net" "$@"
}
