# The command line.

usage() {
	cat <<-EOT
		Usage: wireup-sandbox [OPTION]... [--] [COMMAND [ARG]...]
		       wireup-sandbox exec [--user NAME] HOST COMMAND [ARG]...

		Boots a Slurm cluster of a login host and nodes n1 to nN, runs COMMAND or
		a shell on the login host as the user ${users[0]}, and takes the cluster down.

		  -N, --nodes N           the number of nodes (default $node_count)
		      --cpus N            the CPUs that a node claims (default $cpu_count)
		      --ip 4|6|both       the hosts' kinds of address (default $ip_versions)
		  -c, --conf LINE         a line for slurm.conf; it replaces the default
		                          line with its key, and "Key=" only removes that
		      --mpi-conf LINE     the same for mpi.conf
		      --cgroup-conf LINE  the same for cgroup.conf
		      --file NAME:LINE    a line for another file beside slurm.conf
		      --share DIR         show DIR on every host, even if it lies under
		                          /tmp or in a folder that users cannot enter
		      --root              run COMMAND as root
		  -h, --help              print this text

		Inside, root runs a command on any host with "exec", and logs are in
		$state/hosts/HOST. The exit status is COMMAND's, or 125 if
		the sandbox itself fails.

		Example: sudo wireup-sandbox -N 8 srun -N 8 --mpi=wireup wireup ping
	EOT
}

check_count() {
	if [[ ! $2 =~ ^[1-9][0-9]{0,3}$ ]] || (($2 > $3)); then
		die "$1 takes a number from 1 to $3, not '$2'"
	fi
}

check_line() {
	[[ $2 =~ ^([[:alnum:]_]+=|[Ii]nclude\ ) ]] ||
		die "$1 takes a line such as Key=Value, not '$2'"
}

set_option() {
	case $1 in
	-N | --nodes) check_count "$@" "$max_nodes" && node_count=$2 ;;
	--cpus) check_count "$@" 1024 && cpu_count=$2 ;;
	-c | --conf) check_line "$@" && slurm_lines+=("$2") ;;
	--mpi-conf) check_line "$@" && mpi_lines+=("$2") ;;
	--cgroup-conf) check_line "$@" && cgroup_lines+=("$2") ;;
	--ip)
		[[ ${2,,} =~ ^(4|6|both)$ ]] || die "--ip takes 4, 6 or both, not '$2'"
		ip_versions=${2,,}
		;;
	--file)
		[[ $2 =~ ^[[:alnum:]_][[:alnum:]_.-]*: ]] ||
			die "--file takes a name and a line, such as gres.conf:Name=gpu, not '$2'"
		file_lines+=("$2")
		;;
	--share)
		[[ -d $2 ]] || die "--share: '$2' is not a folder"
		set -- "$1" "$(realpath --no-symlinks -- "$2")"
		shares+=("$2")
		;;
	*) die "unknown option '$1'; try --help" ;;
	esac
	options+=("$@")
}

parse_options() {
	while [[ ${1-} == -* ]]; do
		case $1 in
		--) shift && break ;;
		-h | --help) usage && exit ;;
		--root) user=root ;;
		--*=*) set_option "${1%%=*}" "${1#*=}" ;;
		-[Nc]?*) set_option "${1:0:2}" "${1:2}" ;;
		*) set_option "$1" "${2-}" && shift ;;
		esac
		shift
	done
	command=("$@")
}
