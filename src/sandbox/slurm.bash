# Slurm's configuration files.

slurm_plugin_dir() {
	local library
	library=$(ldd "$(command -v slurmd)" | awk '/libslurmfull/ { print $3 }')
	[[ $library ]] || die "cannot tell where Slurm's plugins are: give --conf PluginDir=..."
	dirname "$library"
}

# The scheduler runs at once on every event. Only backfill starts
# heterogeneous jobs, so it runs as often as it can.
default_slurm_conf() {
	local tracker=cgroup plugins
	[[ $cgroups != none ]] || tracker=linuxproc
	plugins=$(slurm_plugin_dir)
	[[ ! -d $plugin_dir || $plugin_dir -ef $plugins ]] || plugins=$plugin_dir:$plugins
	cat <<-EOT
		ClusterName=sandbox
		SlurmctldHost=login
		SlurmUser=root
		AuthType=auth/munge
		PluginDir=$plugins
		MpiDefault=none
		SrunPortRange=60001-63000
		ProctrackType=proctrack/$tracker
		TaskPlugin=task/none
		SelectType=select/cons_tres
		SelectTypeParameters=CR_Core
		SchedulerParameters=sched_min_interval=0,batch_sched_delay=0,bf_interval=1
		SlurmdParameters=config_overrides
		ReturnToService=2
		MailProg=/bin/true
		StateSaveLocation=/var/spool/slurmctld
		SlurmdSpoolDir=/var/spool/slurmd
		SlurmctldPidFile=$state/hosts/login/slurmctld.pid
		SlurmctldLogFile=$state/hosts/login/slurmctld.log
		SlurmdPidFile=$state/hosts/%h/slurmd.pid
		SlurmdLogFile=$state/hosts/%h/slurmd.log
		NodeName=n[1-$node_count] CPUs=$cpu_count Sockets=1 CoresPerSocket=$cpu_count ThreadsPerCore=1 RealMemory=$(awk '/^MemTotal/ { print int($2 / 1024) }' /proc/meminfo)
		PartitionName=all Nodes=ALL Default=YES MaxTime=INFINITE State=UP
	EOT
	case $ip_versions in
	6) echo CommunicationParameters=EnableIPv6,DisableIPv4 ;;
	both) echo CommunicationParameters=EnableIPv6 ;;
	esac
}

default_cgroup_conf() {
	case $cgroups in
	v1) echo CgroupPlugin=cgroup/v1 ;;
	v2) printf '%s\n' CgroupPlugin=cgroup/v2 IgnoreSystemd=yes ;;
	none) echo CgroupPlugin=cgroup/v1 ;; # slurmd wants one, and this one is idle until used
	esac
}

# Copies the default lines whose keys no argument has, then the arguments.
override_lines() {
	local line key keys=' '
	for line; do keys+="${line%%=*} "; done
	while read -r line; do
		key=${line%%=*}
		[[ ${keys,,} == *" ${key,,} "* ]] || echo "$line"
	done
	for line; do
		[[ $line =~ ^[[:alnum:]_]+=$ ]] || echo "$line"
	done
}

# Whether a --conf line matches this pattern, in lower case.
is_configured() {
	[[ ${slurm_lines[*],,} =~ $1 ]]
}

write_slurm_files() {
	local folder=$state/etc/slurm line
	mkdir "$folder"
	default_slurm_conf | override_lines "${slurm_lines[@]}" >"$folder"/slurm.conf
	default_cgroup_conf | override_lines "${cgroup_lines[@]}" >"$folder"/cgroup.conf
	echo '# Settings of MPI plugins' | override_lines "${mpi_lines[@]}" >"$folder"/mpi.conf
	for line in "${file_lines[@]}"; do
		printf '%s\n' "${line#*:}" >>"$folder/${line%%:*}"
	done
	(umask 077 && head -c 128 /dev/urandom >"$folder"/slurm.key)
	# A command that has lost SLURM_CONF must not find the machine's own.
	[[ ! -d /etc/slurm ]] || mount --bind "$folder" /etc/slurm
}
