# Runs commands in a QEMU guest that has only cgroup v2, systemd and two sockets.
# shellcheck disable=SC2154,SC2034 # ./dev sets the folders, and test.bash reads $section

# What the guest needs to mount this machine's files.
readonly guest_boot_modules=(virtio_pci 9pnet_virtio 9p overlay)
readonly guest_test_files=(cgroups cgroups-linuxproc limits locality sandbox-v2)

# Sets $guest_kit. The packages are only unpacked: installing a kernel would
# change how this machine boots.
fetch_guest_kit() {
	local kernel parts work
	[[ $(debian_mirror) ]] || as_root apt-get -qq update
	kernel=$(apt-cache depends linux-image-amd64 | awk '/Depends: linux-image-/ { print $2; exit }')
	[[ $kernel ]] || die "apt knows no linux-image-amd64: the guest needs Debian on x86-64"
	guest_kit=$cache/guest/$kernel work=$cache/guest/partial
	[[ ! -d $guest_kit ]] || return 0
	say "unpacking $kernel into $guest_kit"
	# After Debian 13, the kernel's files are in packages that it depends on.
	mapfile -t parts < <(apt-cache depends "$kernel" | awk '/Depends: linux-(base|binary|modules)-/ { print $2 }')
	rm -rf "$work"
	mkdir -p "$work/kit"
	logged guest-download env --chdir="$work" apt-get -o APT::Sandbox::User="$(id -un)" \
		download "$kernel" "${parts[@]}" busybox-static
	find "$work" -maxdepth 1 -name '*.deb' -exec dpkg-deb --extract {} "$work/kit" \;
	[[ -d $work/kit/lib ]] || ln -s usr/lib "$work/kit/lib"
	depmod --basedir "$work/kit" "$(ls "$work/kit/lib/modules")"
	find "$work/kit" -type f -name 'vmlinuz*' -exec mv {} "$work/vmlinuz" \;
	mv "$work/vmlinuz" "$work/kit"
	mv "$work/kit" "$guest_kit"
	rm -rf "$work"
}

set_up_guest() {
	on_debian || die "the guest boots Debian's kernel, and so takes Debian"
	mkdir -p "$build" "$cache"
	{
		flock 9
		apt_install qemu-system-x86 cpio kmod systemd
		fetch_guest_kit
	} 9<"$cache"
}

# make_guest_initrd FOLDER COMMAND...
make_guest_initrd() {
	local tree=$1/initrd.d module number=10
	mkdir -p "$tree/modules"
	cp "$(find "$guest_kit" -type f -path '*/bin/busybox')" "$tree"
	cp "$top/tools/guest-init" "$tree/init"
	while read -r module; do
		cp "$module" "$tree/modules/$((number++))-${module##*/}"
	done < <(modprobe --dirname "$guest_kit" --set-version "$(ls "$guest_kit/lib/modules")" --config /dev/null \
		--show-depends --all "${guest_boot_modules[@]}" | sed -n 's/^insmod \(.*[^ ]\) *$/\1/p' | awk '!seen[$0]++')
	echo "$guest_kit" >"$tree/kit"
	{
		printf '%q ' exec env -i --chdir="$PWD" HOME=/root PATH="$PATH" LANG=C.UTF-8 SLOWDOWN="${SLOWDOWN:-10}"
		for module in "${!WIREUP_@}"; do printf '%q ' "$module=${!module}"; done
		printf '%q ' "${@:2}"
	} >"$tree/command"
	(cd "$tree" && find . | cpio --quiet --create --format newc --owner 0:0) >"$1/initrd"
}

# boot_guest FOLDER: the serial ports are the console, the output and the status.
# The features that are off slow the emulator: at random addresses, it would
# translate every program anew.
boot_guest() {
	local node numa=() accelerators=tcg
	# A machine may offer /dev/kvm without the processor's support, and hang in it.
	! grep -qwE 'vmx|svm' /proc/cpuinfo || accelerators=kvm:tcg
	for node in 0 1; do
		numa+=(-object "memory-backend-ram,id=memory$node,size=2G"
			-numa "node,nodeid=$node,memdev=memory$node" -numa "cpu,node-id=$node,socket-id=$node")
	done
	as_root setpriv --pdeathsig TERM timeout --foreground --verbose --kill-after 5 "${WIREUP_GUEST_SECONDS:-1800}" \
		qemu-system-x86_64 -nodefaults -no-user-config -display none -nic none -no-reboot \
		-machine q35,accel=$accelerators -cpu max,la57=off,erms=off -smp 4,sockets=2,cores=2,threads=1 -m 4G "${numa[@]}" \
		-virtfs local,path=/,mount_tag=machine,security_model=none,readonly=on,multidevs=remap \
		-kernel "$guest_kit/vmlinuz" -initrd "$1/initrd" \
		-append 'console=ttyS0 quiet panic=-1 cgroup_no_v1=all mitigations=off norandmaps init_on_alloc=0' \
		-serial "file:$1/console" -serial stdio -serial "file:$1/status" </dev/null 2>"$1/qemu"
}

# in_guest COMMAND...: as root, from this folder, with no input. It runs in no
# subshell, so that QEMU ends when ./dev is killed.
in_guest() {
	guest_folder=$(mktemp -d "$build/guest.XXXXXX")
	trap 'rm -rf "$guest_folder"' EXIT
	make_guest_initrd "$guest_folder" "$@"
	boot_guest "$guest_folder" || true
	[[ -s $guest_folder/status ]] && return "$(tr -dc 0-9 <"$guest_folder/status")"
	tail -q -n 20 "$guest_folder"/{console,qemu} >&2 || true
	say "the guest ended before its command did: above is the end of its console, and what QEMU said"
	return 125
}

# The guest's side of a plain "./dev guest".
test_in_guest() {
	local file
	section=demo
	if "$top/dev" demo; then record 'ok - ./dev demo'; else record 'not ok - ./dev demo'; fi
	for file in "${guest_test_files[@]}"; do
		run_cluster_file "$(find_cluster_file "$file")"
	done
	summarize
}

guest() {
	[[ ${1-} != --inside ]] || { test_in_guest; return; }
	(($# == 0)) || [[ $1 == -- && ${2-} ]] || die "guest takes nothing, or -- and a command"
	set_up_guest
	# Here, since the guest may be slow and can download nothing.
	build_all
	(($#)) || set -- -- "$top/dev" guest --inside
	in_guest "${@:2}"
}
