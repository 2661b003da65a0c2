# sandbox: --nodes 2

load harness/cluster
load gaspi

everything=(gpu-transfers gpu-flood gpu-calls gpu-deleted gpu-leave)

# on_fake_gpu NODES RANKS SCENARIO...: they pass, and give back all that they took.
on_fake_gpu() {
	LD_LIBRARY_PATH=$PROGRAMS/gpu/.libs passes "$@"
	assert_matches '^fake driver: 0 held' "$2"
}

has_driver() {
	ldconfig -p | grep -q 'libcuda\.so\.1 '
}

@test "without a driver a GPU segment says what is missing, and host segments work" {
	! has_driver || skip "this machine has NVIDIA's driver"
	passes 2 2 gpu-none
	assert_matches "GPU segments need NVIDIA's driver.*libcuda.so.1: cannot open" 4
}

@test "between nodes, GPU segments go through a window of pinned buffers" {
	FI_PROVIDER=tcp on_fake_gpu 2 2 "${everything[@]}"
	assert_matches ' 0 imports, (9|1[0-6]) pinned, ([89]|[1-9][0-9]) pending$' 2
	assert_matches 'cannot allocate a GPU segment: out of memory' 2
	assert_matches 'cannot bind [0-9]+ bytes of GPU memory: the allocation ends' 2
}

@test "the pipeline works on a connectionless provider" {
	FI_PROVIDER='tcp;ofi_rxm' on_fake_gpu 2 3 gpu-flood gpu-deleted gpu-leave
}

@test "within a node, GPU segments are mapped, and unmapped before they are freed" {
	on_fake_gpu 1 2 "${everything[@]}"
	assert_matches ' [1-9][0-9]* imports, 0 pinned' 2
}

@test "neighbours that cannot map each other's GPU segments still reach them" {
	FAKE_CUDA=no-ipc on_fake_gpu 1 2 gpu-flood gpu-deleted gpu-leave
	assert_matches ' 0 imports' 2
}

@test "a copy that fails at either end fails its queue, and notifies nobody" {
	FAKE_CUDA=broken on_fake_gpu 2 3 gpu-broken
	assert_matches 'cannot copy to or from a GPU: a fake error \(CUDA error 719\)' 3
}

@test "a peer's death ends its transfers in the pipeline" {
	# After a SIGKILL, srun may drop the last lines that go through it.
	LD_LIBRARY_PATH=$PROGRAMS/gpu/.libs SLURM_STDOUTMODE=out.%t gaspi 2 2 gpu-lost
	run cat out.0
	assert_matches '^rank 0 passed$' 1
	assert_matches '^fake driver: 0 held' 1
}

@test "GPU segments work on a real GPU" {
	has_driver || skip "this machine has no NVIDIA driver"
	passes 2 3 "${everything[@]}"
}
