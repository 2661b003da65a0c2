# The bridge, and each host's interface on it.

# Host 0 is the login host; node nK ends in K. A host's addresses are one entry.
list_hosts() {
	local i number v4 v6
	hosts=(login) addresses=() macs=()
	for ((i = 0; i <= node_count; i++)); do
		((i == 0)) || hosts[i]=n$i
		number=$((i ? i : 0xfe01))
		v4=10.77.$((number >> 8)).$((number & 255))
		v6=fd77::$((number >> 8)):$((number & 255))
		case $ip_versions in
		4) addresses[i]=$v4 ;;
		6) addresses[i]=$v6 ;;
		both) addresses[i]="$v4 $v6" ;;
		esac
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
	local i address
	{
		echo 'link set dev lo up'
		echo 'link set dev eth0 addrgenmode none'
		for address in ${addresses[$1]}; do
			case $address in
			*:*) echo "address add $address/64 dev eth0 nodad" ;;
			*) echo "address add $address/16 broadcast + dev eth0" ;;
			esac
		done
		echo 'link set dev eth0 up'
		for i in "${!hosts[@]}"; do
			for address in ${addresses[i]}; do
				echo "neighbour add $address lladdr ${macs[i]} dev eth0 nud permanent"
			done
		done
	} | ip -batch -
}
