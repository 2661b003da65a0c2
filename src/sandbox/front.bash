# The process that was called.

# enter PID USER FOLDER COMMAND...: runs COMMAND on the host whose PID 1 that is.
# A host cannot end before COMMAND is reaped, so nsenter sits out the signals
# that are meant for COMMAND: a container's PID 1 may never reap an orphan.
enter() {
	local top=/proc/$1/root/sys/fs/cgroup file home=$state/home/$2
	for file in "$top"/*/tasks "$top"/init.scop[e]/cgroup.procs; do
		echo 0 >"$file"
	done
	exec env --ignore-signal=HUP,INT,QUIT,TERM nsenter --target "$1" \
		--mount --uts --ipc --net --pid --cgroup --root \
		setpriv --reuid "$2" --regid "$2" --init-groups \
		env --default-signal=HUP,INT,QUIT,TERM --chdir="$3" \
		HOME="$home" USER="$2" LOGNAME="$2" SHELL=/bin/bash PWD="$3" "${@:4}"
}

exec_on_host() {
	local as=root
	if [[ ${1-} == --user ]]; then
		as=${2-}
		shift 2 || true
	fi
	(($# >= 2)) || die "usage: wireup-sandbox exec [--user NAME] HOST COMMAND [ARG]..."
	[[ -d $state/hosts ]] || die "exec works only inside a sandbox"
	[[ $EUID == 0 && $HOSTNAME == login ]] || die "exec is for root on the login host: see --root"
	[[ -e $state/hosts/$1/root ]] || die "no host '$1' is up"
	[[ $as && -d $state/home/$as ]] || die "no user '$as': there are ${users[*]}"
	local folder=$PWD
	[[ -d $state/hosts/$1/root$folder ]] || folder=$state/home/${users[0]}
	enter "$(<"$state/hosts/$1/pid")" "$as" "$folder" "${@:2}"
}

check_machine() {
	local tool missing=()
	for tool in slurmctld slurmd sinfo scontrol munged ip ss unshare nsenter setpriv setsid pkill; do
		command -v $tool >/dev/null || missing+=("$tool")
	done
	((${#missing[@]} == 0)) || die "these commands are missing: ${missing[*]}"
	((EUID == 0)) || die "making hosts takes root: run this with sudo"
	unshare --mount --net --pid --fork true ||
		die "cannot make namespaces here; a container needs --privileged"
}

# What the caller's own cluster or session set would mislead programs inside.
set_environment() {
	unset "${!SLURM@}" "${!SBATCH_@}" "${!SALLOC_@}" "${!SRUN_@}" \
		"${!PMI_@}" "${!PMIX_@}" "${!XDG_@}" TMPDIR HOSTNAME
	export SLURM_CONF=$state/etc/slurm/slurm.conf WIREUP_SANDBOX=$state
	export PATH=$state/bin:$bindir:$PATH
}

take_down() {
	trap '' HUP INT TERM
	exec {lifeline}>&-
	wait "$keeper" || true
}

# Sets $login_pid. All else that the boot prints is for the user.
boot() {
	local line report
	coproc {
		umask 022
		exec setsid "$BASH" "$0" --as-keeper "${options[@]}"
	}
	keeper=$! lifeline=${COPROC[1]} report=${COPROC[0]}
	trap take_down EXIT
	while read -r line <&"$report"; do
		[[ $line =~ ^ready\ ([0-9]+)$ ]] && login_pid=${BASH_REMATCH[1]} && return
		echo "$line" >&2
	done
	exit 125
}

as_front() {
	parse_options "$@"
	PATH+=:/usr/sbin:/sbin
	check_machine
	set_environment
	trap 'exit 129' HUP
	trap 'exit 130' INT
	trap 'exit 143' TERM
	boot
	if ((${#command[@]} == 0)); then
		say "nodes n[1-$node_count] are up; leave this shell to take them down"
		command=(bash)
	fi
	# In the background, because bash runs no trap while a foreground child lives.
	enter "$login_pid" "$user" "$state/home/${users[0]}" "${command[@]}" <&0 {lifeline}>&- &
	wait $! 2>/dev/null
}
