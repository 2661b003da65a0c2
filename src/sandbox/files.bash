# Each host's private folders, users and names.

is_open_to_all() {
	[[ $(stat -L -c %A "$1") == *[xt] ]]
}

# Covers each folder on the way to $1 that the users could not enter.
cover_closed_folders() {
	local part parts path=
	IFS=/ read -ra parts <<<"${1#/}"
	for part in "${parts[@]}"; do
		path+=/$part
		[[ -d $path ]] || return 0
		is_open_to_all "$path" || mount -t tmpfs -o mode=755 cover "$path"
	done
}

# bind_back SOURCE PATH: shows a covered folder again. One that is closed
# itself is shown entry by entry, in an open folder of ours.
bind_back() {
	local entry target
	[[ ! $1 -ef $2 ]] || return 0
	mkdir -p "$2"
	if is_open_to_all "$1"; then
		mount --no-canonicalize --rbind "$1" "$2"
		return
	fi
	for entry in "$1"/* "$1"/.[!.]*; do
		target=$2/${entry##*/}
		[[ -e $entry && ! -e $target ]] || continue
		if [[ -d $entry ]]; then mkdir "$target"; else : >"$target"; fi
		mount --no-canonicalize --rbind "$entry" "$target"
	done
}

# Gives this host its own scratch folders, and keeps the shared ones in sight.
mount_private_folders() {
	local folder fd fds=() i
	for folder in "${shares[@]}"; do
		exec {fd}<"$folder"
		fds+=("$fd")
	done
	for folder in /tmp /var/tmp /dev/shm; do
		mount -t tmpfs -o mode=1777 scratch $folder
	done
	mount -t tmpfs -o mode=755 spool /var/spool
	[[ $1 != login ]] || mount -t tmpfs -o mode=755 run /run
	mount --mkdir -t tmpfs -o mode=755 sockets /run/slurm
	for i in "${!shares[@]}"; do
		fd=${fds[i]}
		[[ $1 != login ]] || cover_closed_folders "${shares[i]}"
		bind_back "/proc/self/fd/$fd" "${shares[i]}"
		exec {fd}<&-
	done
}

# Adds the prefix. Parents come first, and real paths before those with links.
complete_shares() {
	[[ ! -d $prefix ]] || shares+=("$prefix")
	((${#shares[@]})) || return 0
	mapfile -t shares < <({
		realpath -- "${shares[@]}" | sort
		printf '%s\n' "${shares[@]}" | sort
	} | awk '!seen[$0]++')
}

add_user() {
	echo "$1:x:$2:$2::$state/home/$1:/bin/bash" >>"$state"/etc/passwd
	echo "$1:x:$2:" >>"$state"/etc/group
	install -d -o "$2" -g "$2" "$state/home/$1"
}

# Users and hosts are known from private files alone: no look-up leaves.
write_name_files() {
	local i file address
	add_user root 0
	add_user nobody 65534
	for i in "${!users[@]}"; do
		add_user "${users[i]}" $((first_uid + i))
	done
	{
		echo '127.0.0.1 localhost'
		for i in "${!hosts[@]}"; do
			for address in ${addresses[i]}; do echo "$address ${hosts[i]}"; done
		done
	} >"$state"/etc/hosts
	printf '%s: files\n' passwd group hosts services protocols >"$state"/etc/nsswitch.conf
	: >"$state"/etc/resolv.conf
	for file in passwd group hosts nsswitch.conf resolv.conf; do
		[[ ! -e /etc/$file ]] || mount --bind "$state"/etc/$file /etc/$file
	done
}
