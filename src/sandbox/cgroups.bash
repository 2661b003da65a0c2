# Each host's cgroups, under v1 and v2.

# Prints the cgroup version that Slurm would use here.
cgroup_version() {
	if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
		echo v2
	elif [[ -e /sys/fs/cgroup/freezer/tasks ]]; then
		echo v1
	else
		echo none
	fi
}

# Prints this process's cgroup folder in each hierarchy that Slurm uses.
own_cgroups() {
	local controllers path
	while IFS=: read -r _ controllers path; do
		case $cgroups,$controllers, in
		v2,,) echo "/sys/fs/cgroup$path" ;;
		v1*,freezer,* | v1*,memory,* | v1*,cpuset,* | v1*,devices,* | v1*,cpuacct,*)
			echo "/sys/fs/cgroup/$controllers$path"
			;;
		esac
	done </proc/self/cgroup
}

# A new v1 cpuset is empty, and would take no process.
make_cgroups() {
	local folder file
	(($#)) || return 0
	mkdir "$@" || return
	for folder; do
		[[ $cgroups == v1 && -e $folder/cpuset.cpus ]] || continue
		for file in cpuset.cpus cpuset.mems; do
			cat "$folder/../$file" >"$folder/$file" || return
		done
	done
}

# Moving one thread through "tasks" spares the kernel a global lock.
join_cgroups() {
	local folder
	for folder; do
		if [[ -e $folder/tasks ]]; then
			echo 0 >"$folder/tasks"
		else
			echo 0 >"$folder/cgroup.procs"
		fi
	done
}

mount_cgroups_v1() {
	local hierarchy controller
	mount -t tmpfs -o mode=755 cgroups /sys/fs/cgroup
	for hierarchy in $(own_cgroups); do
		hierarchy=${hierarchy%/}
		mount --mkdir -t cgroup -o "${hierarchy##*/}" cgroup "$hierarchy"
		[[ $hierarchy == *,* ]] || continue
		for controller in $(tr , ' ' <<<"${hierarchy##*/}"); do
			ln -s "$hierarchy" "/sys/fs/cgroup/$controller"
		done
	done
}

# Only a cgroup that holds no process may hand controllers to its children.
# Not yet run on a host with unified cgroups.
mount_cgroups_v2() {
	local top=/sys/fs/cgroup controller
	mount -t cgroup2 cgroup2 $top
	mkdir $top/init.scope $top/system.slice
	join_cgroups $top/init.scope
	for controller in $(<$top/cgroup.controllers); do
		echo "+$controller" >$top/cgroup.subtree_control
		echo "+$controller" >$top/system.slice/cgroup.subtree_control
	done
}

# Under v1, a frozen process does not die until it is thawed.
thaw_cgroups() {
	local file
	(($#)) || return 0
	while read -r file; do
		echo THAWED >"$file" || true
	done < <(find "$@" -name freezer.state) 2>/dev/null
}

remove_cgroups() {
	local folder
	for folder; do
		[[ ! -d $folder ]] || find "$folder" -depth -type d -delete 2>/dev/null || return
	done
}
