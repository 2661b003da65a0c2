# The process that takes all down.

choose_cgroups() {
	cgroups=$(cgroup_version)
	mapfile -t new_cgroups < <(own_cgroups)
	new_cgroups=("${new_cgroups[@]/%//wireup-sandbox.$$.$RANDOM}")
	if [[ $cgroups == none ]] || ! make_cgroups "${new_cgroups[@]}" 2>/dev/null; then
		say "cannot make cgroups here: using proctrack/linuxproc, not proctrack/cgroup"
		remove_cgroups "${new_cgroups[@]}"
		cgroups=none new_cgroups=()
	fi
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
	become_host "$0" unshare --net env --default-signal \
		"$0" --as-login "$cgroups" "$@" </dev/null 2>&1 &
	login=$!
	trap '' HUP INT TERM PIPE
	exec >/dev/null
	read -r || true
	await 30 hosts_are_gone $login || say "processes under $login did not end"
	await 10 remove_cgroups "${new_cgroups[@]}" || say "cannot remove ${new_cgroups[*]}"
}
