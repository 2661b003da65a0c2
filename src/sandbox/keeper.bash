# The process that takes all down.

# Sets $new_cgroups.
make_top_cgroups() {
	local name=wireup-sandbox.$$.$RANDOM parent
	case $cgroups in
	v1) mapfile -t new_cgroups < <(own_cgroups) ;;
	v2) parent=$(parent_cgroup_v2) && new_cgroups=("$parent") || return ;;
	*) return 1 ;;
	esac
	new_cgroups=("${new_cgroups[@]/%//$name}")
	make_cgroups "${new_cgroups[@]}" 2>/dev/null || return
	[[ $cgroups == v1 ]] || hand_down_controllers "$parent" 2>/dev/null ||
		say "$parent cannot hand down the cpuset, cpu and memory controllers, so Slurm can set no limits"
}

choose_cgroups() {
	cgroups=$(cgroup_version)
	make_top_cgroups && return
	say "cannot make cgroups here: using proctrack/linuxproc, not proctrack/cgroup"
	remove_cgroups "${new_cgroups[@]}"
	cgroups=none new_cgroups=()
}

# $1 is the parent of the login host's PID 1, and outlives all in the sandbox.
hosts_are_gone() {
	pkill -KILL --parent "$1" || true
	thaw_cgroups "${new_cgroups[@]}"
	! kill -0 "$1" 2>/dev/null
}

as_keeper() {
	local login
	choose_cgroups
	unset INVOCATION_ID # or slurmd would think that systemd had started it
	become_host "$0" unshare --net env --default-signal \
		"$0" --as-login "$cgroups" "$@" </dev/null 2>&1 &
	login=$!
	disown # or a newer bash would report its death
	trap '' HUP INT TERM PIPE
	exec >/dev/null
	read -r || true
	await 30 hosts_are_gone $login || say "processes under $login did not end"
	await 10 remove_cgroups "${new_cgroups[@]}" || say "cannot remove ${new_cgroups[*]}"
}
