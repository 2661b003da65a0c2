# Runs commands in a root of another Debian release, or in a bare one.
# shellcheck disable=SC2154 # ./dev sets the folders

# The mirror that this machine uses; nothing if apt has no lists yet.
debian_mirror() {
	# shellcheck disable=SC2016 # apt's own field
	apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p
}

# make_root SUITE FOLDER: the stamp comes last, so an interrupted one is made again.
make_root() {
	[[ ! -e $2/.complete ]] || return 0
	on_debian || die "making a root of Debian $1 takes Debian"
	apt_install debootstrap
	[[ $(debian_mirror) ]] || as_root apt-get -qq update
	say "making a root of Debian $1 in $2"
	as_root rm -rf --one-file-system "$2"
	mkdir -p "$(dirname "$2")"
	logged "debootstrap-$1" as_root debootstrap --variant=minbase "$1" "$2" "$(debian_mirror)"
	# Its packages must start no daemon.
	as_root install -m 755 /dev/stdin "$2/usr/sbin/policy-rc.d" <<<$'#!/bin/sh\nexit 101'
	# A mirror may be a snapshot, and unstable's index expires within a week.
	# Signatures are still checked.
	[[ $1 != sid ]] || as_root install -m 644 /dev/stdin "$2/etc/apt/apt.conf.d/snapshot" \
		<<<'Acquire::Check-Valid-Until "false";'
	as_root touch "$2/.complete"
}

# in_root ROOT [--share FOLDER]... COMMAND...: as root, with a clean environment.
# Shared folders keep their paths. The mounts end with the command.
in_root() {
	as_root unshare --mount "$top/tools/enter-root" "$@"
}
