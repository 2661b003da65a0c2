# Ranks under Enroot and Pyxis. Neither is packaged: WIREUP_ENROOT and
# WIREUP_PYXIS name the prefixes in which they are installed.
# sandbox: --nodes 2
# shellcheck disable=SC2154 # bats sets $output

load containers

OUR_HOOK=$PREFIX/share/wireup/enroot/51-slurm-wireup.sh
STOCK_HOOK=${WIREUP_ENROOT-}/share/enroot/hooks.d/50-slurm-pmi.sh

setup() {
	cluster_setup
	[[ ${WIREUP_ENROOT-} ]] || skip "WIREUP_ENROOT does not name an installed Enroot"
	local folder
	make_root data/image
	for folder in "${IMAGE_FOLDERS[@]}"; do
		echo "$folder $folder none rbind 0 -1"
	done >data/image/etc/fstab
	install -d -o alice data config config/hooks.d
	# Its mounts, but not its hooks: one wants cgroups that the sandbox lacks.
	mkdir system
	cp -r "$WIREUP_ENROOT/etc/enroot/mounts.d" system
	# Pyxis looks for Enroot on slurmd's path, and passes none of these on.
	cat >enroot <<-EOT
		#!/bin/sh
		export ENROOT_DATA_PATH=$PWD/data ENROOT_CONFIG_PATH=$PWD/config ENROOT_SYSCONF_PATH=$PWD/system
		export ENROOT_RUNTIME_PATH=$PWD/config/run ENROOT_CACHE_PATH=$PWD/config/cache
		PATH=$WIREUP_ENROOT/bin:\$PATH exec enroot "\$@"
	EOT
	chmod +x enroot
}

teardown() {
	rm -f "$WIREUP_SANDBOX/etc/slurm/plugstack.conf"
	[[ ! ${pyxis-} ]] || for node in n1 n2; do on_host $node umount /usr/local/bin; done
	cluster_teardown
}

use_hooks() {
	cp "$@" config/hooks.d
}

use_pyxis() {
	[[ ${WIREUP_PYXIS-} ]] || skip "WIREUP_PYXIS does not name an installed Pyxis"
	mkdir bin
	cp enroot bin
	mv data/image data/pyxis_image
	install -d -o alice "pyxis/$(id -u alice)"
	pyxis=(--container-name=image)
	for node in n1 n2; do on_host $node mount --bind "$PWD/bin" /usr/local/bin; done
	echo "required $WIREUP_PYXIS/lib/slurm/spank_pyxis.so runtime_path=$PWD/pyxis container_scope=global" \
		>"$WIREUP_SANDBOX/etc/slurm/plugstack.conf"
}

libraries_work() {
	local mpi
	for mpi in openmpi4 openmpi5 mpich5 impi; do
		use_mpi $mpi
		moves_bulk "$@" env "${mpi_variables[@]}" || return 1
	done
}

@test "enroot start works with our hook alone" {
	use_hooks "$OUR_HOOK"
	each_protocol_works ./enroot start --root image
	libraries_work ./enroot start --root image
	names_a_crash ./enroot start image
}

@test "enroot start works with both hooks" {
	use_hooks "$STOCK_HOOK" "$OUR_HOOK"
	each_protocol_works ./enroot start image
}

@test "Pyxis works with no hook, and the container never has the step's secret" {
	use_pyxis
	each_protocol_works "${pyxis[@]}" --container-remap-root
	libraries_work "${pyxis[@]}" --container-remap-root
	names_a_crash "${pyxis[@]}"
	use_hooks "$STOCK_HOOK"
	run srun --mpi=wireup "${pyxis[@]}" env
	assert_contains PMIX_NAMESPACE=
	refute_contains TICKET
}

@test "Pyxis works with the stock hook" {
	use_pyxis
	use_hooks "$STOCK_HOOK"
	each_protocol_works "${pyxis[@]}"
	libraries_work "${pyxis[@]}"
}

@test "Pyxis works with both hooks, whatever --container-env says" {
	use_pyxis
	use_hooks "$STOCK_HOOK" "$OUR_HOOK"
	libraries_work "${pyxis[@]}" --container-env=HOME
}

@test "children run in their parent's container, under Pyxis and under enroot start" {
	local child=(n=2 run=/inside run=contained spawn)
	cp /bin/echo data/image/inside
	use_hooks "$OUR_HOOK"
	run srun --mpi=wireup -n1 ./enroot start image "$PROGRAMS/sire" "${child[@]}"
	assert_success
	assert_matches '^contained$' 2
	use_pyxis
	run srun --mpi=wireup -n1 "${pyxis[@]}" --container-mounts="$PWD" "$PROGRAMS/sire" "${child[@]}" \
		n=1 wdir=/usr run=sh run=-c "run=pwd; touch $PWD/over" spawn await="$PWD/over"
	assert_success
	assert_matches '^(contained|/usr)$' 3
}
