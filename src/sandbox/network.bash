# The bridge, and each host's interface on it.

# Host 0 is the login host; node nK ends in K.
list_hosts() {
	local i number
	hosts=(login) addresses=() macs=()
	for ((i = 0; i <= node_count; i++)); do
		((i == 0)) || hosts[i]=n$i
		number=$((i ? i : 0xfe01))
		addresses[i]=10.77.$((number >> 8)).$((number & 255))
		printf -v "macs[i]" '02:00:00:00:%02x:%02x' $((number >> 8)) $((number & 255))
	done
}

# The bridge is in the namespace "switch", with a port named after each host.
make_switch() {
	local i
	{
		echo 'netns attach login 1'
		printf 'netns add %s\n' switch "${hosts[@]:1}"
	} | ip -batch -
	{
		echo 'link add bridge0 type bridge mcast_snooping 0'
		echo 'link set dev bridge0 addrgenmode none'
		echo 'link set dev bridge0 up'
		for i in "${!hosts[@]}"; do
			echo "link add name ${hosts[i]} type veth peer name eth0 address ${macs[i]} netns ${hosts[i]}"
			echo "link set dev ${hosts[i]} addrgenmode none"
			echo "link set dev ${hosts[i]} master bridge0 up"
		done
	} | ip -netns switch -batch -
}

# Fixed neighbours do not count against the kernel's one ARP table, which by
# default is too small for more than 32 hosts.
configure_interface() {
	local i
	{
		echo 'link set dev lo up'
		echo 'link set dev eth0 addrgenmode none'
		echo "address add ${addresses[$1]}/16 broadcast + dev eth0"
		echo 'link set dev eth0 up'
		for i in "${!hosts[@]}"; do
			echo "neighbour add ${addresses[i]} lladdr ${macs[i]} dev eth0 nud permanent"
		done
	} | ip -batch -
}
