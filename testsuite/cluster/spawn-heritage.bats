# What children keep of their parent: CPUs, GPUs, container and allocation.
# Any character device can stand for a GPU.
# sandbox: --nodes 2 --cpus 2 --conf MpiDefault=wireup
# sandbox: --conf SrunPortRange=
# sandbox: --conf TaskPlugin=task/affinity,task/cgroup --cgroup-conf ConstrainCores=yes
# sandbox: --conf SelectTypeParameters=CR_Core_Memory
# sandbox: --conf GresTypes=gpu --file 'gres.conf:Name=gpu File=/dev/full' --file 'gres.conf:Name=gpu File=/dev/random'
# sandbox: --conf 'NodeName=n[1-2] CPUs=2 Sockets=1 CoresPerSocket=2 ThreadsPerCore=1 RealMemory=1000 Gres=gpu:2'
# shellcheck disable=SC2016,SC2154 # for the children's shells; the harness sets them

load spawn
load containers

# A rank's CPUs, as "who: list".
CPUS='echo "$0: $(taskset -cp $$ | sed "s/.*: //")"'

@test "a bound parent's children are bound to the idle CPUs, and share all when none is" {
	(($(nproc) >= 2)) || skip "this machine has one CPU"
	local child=(run=sh run=-c "run=$CPUS") first second all
	run srun -N1 -n1 -c2 --mem=200 sh -c "$CPUS" all
	all=${output#all: }
	IFS=,- read -r first second <<<"$all"
	run salloc --quiet -N2 -n4 --mem=200 srun -N1 -n1 --cpu-bind=map_cpu:0 "$SIRE" \
		n=3 "${child[@]}" run=idle spawn n=3 host=n1 "${child[@]}" run=crowded spawn
	assert_children "idle: "{"$second","$first","$second"} "crowded: $all"{,,}
}

@test "children see their parent's GPUs, and all the job's if that is what it has" {
	local child=(n=3 'host=n1:2,n2' run=sh run=-c 'run=echo $SLURMD_NODENAME $CUDA_VISIBLE_DEVICES' spawn)
	run salloc --quiet -N2 --gpus-per-task=2 -n2 --mem=200 srun -N1 -n1 "$SIRE" "${child[@]}"
	assert_children n{1,1,2}' 0,1'
	run salloc --quiet -N2 -n4 --gres=gpu:2 --mem=200 sh -c '
		one="srun -N1 -n1 -w n1 --exact --mem=50 --gres=gpu:1"
		$one "$0" touch=up await=over &
		until [ -e up ]; do sleep 0.02; done
		$one "$0" "$@" touch=over; wait' "$SIRE" "${child[@]}"
	assert_children n{1,1,2}' 1'
}

@test "a batch job's options do not bind its children, and its universe counts whole ranks" {
	printf '%s\n' '#!/bin/sh' 'srun -c2 "$@"' >script
	run sbatch --quiet --wait --output out -N2 --ntasks-per-node=1 -c2 --mem-per-cpu=100 script "$SIRE" \
		n=3 run="$ACTOR" run={pmi1,init,0:ask=cmd=get_universe_size,finalize} spawn
	assert_success
	run cat out
	assert_matches '^spawn: wireup' 2
	assert_matches '^0: cmd=universe_size rc=0 size=3$' 2
	run srun -N2 --exclusive -c2 -n2 "$ACTOR" pmi1 init 0:ask=cmd=get_universe_size finalize
	assert_output '0: cmd=universe_size rc=0 size=2'
}

@test "a heterogeneous step spawns" {
	run salloc --quiet -N2 -n4 --mem=200 srun -N1 -n1 "$SIRE" await=over : -N1 -n1 "$SIRE" \
		n=2 run=sh run=-c 'run=echo $SLURMD_NODENAME' spawn touch=over
	assert_children n1 n2
}

@test "children run in the container that their parent's command has made" {
	as_user unshare --user true || skip "users cannot make user namespaces here"
	local box=(bwrap --dev-bind / / --tmpfs /mnt --ro-bind /bin/echo /mnt/inside)
	run srun -N2 -n2 --mem=200 "${box[@]}" "$SIRE" n=1 run="$SIRE" run={n=1,run=/mnt/inside,run=boxed,spawn} spawn
	assert_children boxed boxed
	run srun -n1 --mem=200 "${box[@]}" "$SIRE" n=1 wdir=/mnt run=a=b run=true spawn n=1 wdir=/mnt run=pwd spawn
	assert_message '.* cannot be given a wdir in a container'
	assert_matches '^/mnt$' 1
}

@test "an MPI program spawns under Apptainer, also when a script starts that" {
	[[ -e $WIREUP_CACHE/apptainer/.complete ]] || skip "Apptainer is not installed; ./dev needs micromamba for it"
	as_user unshare --user true || skip "users cannot make user namespaces here"
	use_mpi mpich5
	make_root image
	mkdir image/inside
	cp "$MPI_PROGRAMS/spawn" image/inside
	local binds
	printf -v binds %s, "${IMAGE_FOLDERS[@]}"
	local command=(apptainer --quiet exec --bind "${binds%,}" "$PWD/image" /inside/spawn host=n2 'add:1::say:in,join' go)
	PATH=$PATH:$WIREUP_CACHE/apptainer/bin
	run salloc --quiet -N2 --mem=800 srun -N1 -n1 "${command[@]}"
	assert_success
	assert_lines '[in]' sum=1
	run salloc --quiet -N2 --mem=800 srun -N1 -n1 sh -c "${command[*]}; true"
	assert_success
	assert_matches '^(\[in\]|sum=1)$' 2
}
