# PID 1 of the login host and of each node, and their daemons.

# become_host SCRIPT COMMAND...: runs COMMAND as PID 1 of new namespaces,
# with the cgroups in $new_cgroups as the roots of its view.
become_host() {
	exec setpriv --pdeathsig KILL unshare --pid --fork --kill-child --mount --uts --ipc \
		"$1" --in-cgroups "$(printf '%s\n' "${new_cgroups[@]}")" "${@:2}"
}

# Only PID 1 moves: under v2, its parent there would block the controllers.
in_cgroups() {
	[[ ! $1 ]] || mapfile -t new_cgroups <<<"$1"
	join_cgroups "${new_cgroups[@]}"
	exec unshare --cgroup "${@:2}"
}

# A fresh sysfs shows this host's interfaces rather than the machine's.
set_up_host() {
	local name=${hosts[$1]}
	mount -t proc proc /proc
	# Slurm 24.11 takes the first cgroup mount that it finds, even a covered one.
	[[ $cgroups != v2 ]] || umount --lazy /sys/fs/cgroup
	mount -t sysfs sysfs /sys
	[[ $cgroups == none ]] || "mount_cgroups_$cgroups"
	echo "$name" >/proc/sys/kernel/hostname
	mount_private_folders "$name"
}

# register_host NAME PID
register_host() {
	mkdir -p "$state/hosts/$1"
	echo "$2" >"$state/hosts/$1/pid"
	ln -s "/proc/$2/root" "$state/hosts/$1/root"
}

# Notes a daemon's end, so that a failed boot is seen at once.
run_daemon() {
	local name=$state/hosts/$1/$2
	: >"$name.log" # Slurm would let only root read it
	"${@:2}" >"$name.stderr" 2>&1 || true
	echo "$name.stderr" >>"$state"/ended
}

# Waits for ever; meanwhile bash reaps the host's orphans.
idle() {
	read -r <>"$state"/never
}

start_munge() {
	mkdir -m 755 /run/munge
	(umask 077 && head -c 128 /dev/urandom >"$state"/etc/munge.key)
	munged --force --key-file="$state"/etc/munge.key --num-threads=4 \
		--log-file="$state"/hosts/login/munged.log --pid-file=/run/munge/pid \
		--seed-file=/run/munge/seed --origin=127.0.0.1
}

start_node() {
	local name=${hosts[$1]}
	mapfile -t new_cgroups < <(own_cgroups)
	new_cgroups=("${new_cgroups[@]/%\/init.scope/}")
	new_cgroups=("${new_cgroups[@]/%//$name}")
	make_cgroups "${new_cgroups[@]}"
	become_host "$state"/bin/wireup-sandbox nsenter --net="/run/netns/$name" \
		"$state"/bin/wireup-sandbox --as-node "$cgroups" "$1" "${options[@]}"
}

# Ends the boot, with the end of its log, if a daemon has gone.
check_daemons() {
	local log
	[[ -s $state/ended ]] || return 0
	read -r log <"$state"/ended
	tail -n 8 "$log" >&2
	die "the cluster did not boot: above is the end of ${log#"$state/hosts/"}"
}

controller_listens() {
	check_daemons
	[[ $(ss -Hltn) ]]
}

nodes_are_idle() {
	check_daemons
	[[ $(timeout 2 sinfo -hN -o %t 2>/dev/null | sort -u) == idle ]]
}

boot_slurm() {
	local i log
	mkdir /var/spool/slurmctld
	run_daemon login slurmctld -Dc >/dev/null 2>&1 &
	await "$boot_seconds" controller_listens || die "slurmctld does not listen"
	for ((i = 1; i <= node_count; i++)); do
		mkdir "$state/hosts/n$i"
		log=$state/hosts/n$i/boot.log
		{ (start_node $i) || echo "$log" >>"$state"/ended; } >"$log" 2>&1 &
	done
	await "$boot_seconds" nodes_are_idle && return
	timeout 5 sinfo >&2 || true
	die "not all nodes were idle after $boot_seconds s"
}

# Starts a slurmd for each node that slurm.conf puts on this host.
start_slurmds() {
	local name names=$1 source=()
	! is_configured nodehostname= || names=$(scontrol show aliases "$1")
	if is_configured enable_configless; then
		unset SLURM_CONF
		[[ ! -d /etc/slurm ]] || mount -t tmpfs -o mode=755 empty /etc/slurm
		source=(--conf-server login)
	fi
	mkdir /var/spool/slurmd
	for name in $names; do
		run_daemon "$1" slurmd -D -N "$name" "${source[@]}" &
	done
}

as_node() {
	local index=$2 pid
	cgroups=$1
	parse_options "${@:3}"
	complete_shares
	list_hosts
	read -r pid _ </proc/self/stat # still the login host's /proc
	set_up_host "$index"
	configure_interface "$index"
	register_host "n$index" "$pid"
	start_slurmds "n$index"
	idle
}

as_login() {
	local pid script
	cgroups=$1
	parse_options "${@:2}"
	complete_shares
	list_hosts
	read -r pid _ </proc/self/stat # still the machine's /proc
	exec {script}<"$0"
	set_up_host 0
	mkdir -p "$state"/{bin,etc}
	install "/proc/self/fd/$script" "$state"/bin/wireup-sandbox
	exec {script}<&-
	mkfifo -m 600 "$state"/never
	cd /
	register_host login 1
	write_name_files
	write_slurm_files
	make_switch
	configure_interface 0
	start_munge
	boot_slurm
	echo "ready $pid"
	idle
}
