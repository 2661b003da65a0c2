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

# In one write: without memory, the others would turn a cgroup that holds
# processes into a threaded one, whose children can take none. Slurm 22.05
# overlooks the last controller of a list, which is why pids is there.
hand_down_controllers() {
	echo '+cpuset +cpu +memory +pids' >"$1/cgroup.subtree_control"
}

# adopt PID: takes that process into a leaf of this one's cgroup.
adopt() {
	local cgroups=v2 leaf
	leaf=$(own_cgroups)/keeper
	mkdir "$leaf"
	echo "$1" >"$leaf/cgroup.procs"
}

# Prints where the sandbox's cgroup can go. The caller's own holds processes,
# and so can hand down no controller. Where systemd owns the tree, it is asked
# for a scope, which it removes after the keeper's end.
parent_cgroup_v2() {
	if [[ -d /run/systemd/system ]]; then
		systemd-run --quiet --collect --scope --unit "wireup-sandbox-$$-$RANDOM" \
			--property Delegate=yes --property TasksMax=infinity \
			"$BASH" "$0" --adopt $$ </dev/null || return
		sed -n 's,^0::\(.*\)/keeper$,/sys/fs/cgroup\1,p' /proc/$$/cgroup
	else
		echo /sys/fs/cgroup
	fi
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
mount_cgroups_v2() {
	local top=/sys/fs/cgroup controller
	mount -t cgroup2 cgroup2 $top
	mkdir $top/init.scope $top/system.slice $top/top.scope
	join_cgroups $top/init.scope
	# An older slurmstepd leaves a step by moving to the top, which only a
	# machine's true top allows.
	mount --bind $top/top.scope/cgroup.procs $top/cgroup.procs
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
