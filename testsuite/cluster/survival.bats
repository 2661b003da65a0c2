# A step that goes on after a death: WIREUP_ON_FAILURE=notify, and job control.
# sandbox: --nodes 3
# sandbox: --conf SrunPortRange=
# shellcheck disable=SC2154 # bats sets them

load wireup

setup() {
	cluster_setup
	export WIREUP_ON_FAILURE=notify
}

# assert_each RANK... -- TEXT: those ranks said it once, and no others.
assert_each() {
	local count=0 text=${*: -1}
	for (( ; $# > 2; count++)); do
		assert_matches "^$1: $text\$" 1 || return 1
		shift
	done
	assert_matches "^[0-9]+: $text\$" "$count"
}

@test "survivors hear of a death within 1 s, also of a node's last rank" {
	SLURM_STDOUTMODE=$TASK_FILES play_aside step -N3 -n4 -- pmix init listen put=a fence 3:touch=dying 3:kill=9 event 0:touch=heard0 2:touch=heard2 \
		'?fence' '?barrier=0-3' get=a put=b fence=0-2 get=b@0-2 quiet=100 finalize
	via_files finish step
	assert_success
	assert_each 0 1 2 -- 'killed 3 code 137'
	assert_each 0 1 2 -- 'fence: UNREACHABLE'
	assert_each 0 1 2 -- 'barrier: UNREACHABLE'
	assert_message 'rank 3 on n3 was killed by signal 9 .* before it finalized; the step goes on$'
	for file in heard0 heard2; do
		(($(date -r $file +%s%3N) - $(date -r dying +%s%3N) <= 1000 * ${SLOWDOWN:-1}))
	done
}

# sends_at_once NODE: none of its slurmstepd's connections holds back a short write.
sends_at_once() {
	# shellcheck disable=SC2016 # Perl's variables
	perl -MSocket=:all -e '
		my ($pid, $pidfd_open, $pidfd_getfd, $count) = (0 + shift, 434, 438);
		my $process = syscall($pidfd_open, $pid, 0);
		for (map /(\d+)$/, glob "/proc/$pid/fd/*") {
			open(my $copy, "<&=", syscall($pidfd_getfd, $process, 0 + $_, 0)) or next;
			my $option = getsockopt($copy, IPPROTO_TCP, TCP_NODELAY);
			next unless defined $option && getpeername($copy);
			unpack("i", $option) or exit 1;
			$count++;
		}
		exit !$count' "$(stepd_pid "$1")"
}

# Whether srun then reads them before the last exit is a race within Slurm.
@test "slurmstepd does not hold back the survivors' last lines" {
	play_aside step -N2 -n2 -- pmix init fence 0:touch=ready await=go finalize
	eventually 10 test -e ready
	eventually 5 sends_at_once n1
	touch go
	finish step
	assert_success

	unset WIREUP_ON_FAILURE
	play_aside step -N2 -n3 -m cyclic -- pmix init listen fence 2:sleep=20000 0:slay=2 event \
		0:touch=heard await=leave finalize
	eventually 10 test -e heard
	eventually 5 sends_at_once n1
	touch leave
	finish step
	assert_success
}

@test "a fence under way fails, whoever has yet to enter it" {
	for nodes in 1 2; do
		rm -f failed
		play -N$nodes -n4 -m cyclic -- pmix init fence 2:sleep=200 2:exit=3 1:await=failed '0,3:?fence=0-3' 0:touch=failed \
			listen event fence=0,1,3 finalize
		assert_success
		assert_each 0 3 -- 'fence: UNREACHABLE'
		assert_each 0 1 3 -- 'ended 2 code 3'
	done
}

@test "a fence that the dead rank had passed succeeds everywhere" {
	play -N3 -n6 -m cyclic -- pmix init put=a fence 0:kill=9 get=a fence=1-5 1:kill=9 fence=2-5 finalize
	assert_success
}

@test "PMI-1 and PMI-2 barriers fail, and one of survivors works" {
	via_files play -N2 -n4 -m cyclic -- pmi1 init fence 3:kill=9 '?fence' put=a fence=0-2 get=a@0-2 finalize
	assert_success
	assert_each 0 1 2 -- 'fence: .*rc=-1 .*'
	play -N2 -n3 -- pmi2 init fence 1:exit=4 '?fence' finalize
	assert_success
	refute_contains 'fence: ok'
}

@test "a death before init is survived, also of all ranks of a node" {
	play -N3 -n4 -- pmix 1,3:await=ready 1,3:exit=5 init listen fence=0,2 0:touch=ready event event \
		'?fence' '?get=a@1' fence=0,2 finalize
	assert_success
	assert_each 0 2 -- 'ended 1 code 5'
	assert_each 0 2 -- 'ended 3 code [05]'
	assert_each 0 2 -- 'fence: UNREACHABLE'
	refute_contains 'get: ok'
}

@test "a script's next program starts afresh after a death" {
	# Rank 3 has its node to itself, and so starts again at once.
	run srun --mpi=wireup -N2 -n4 sh -c "$ACTOR pmix init listen fence 1,3:kill=9 event event '?fence' finalize
		$ACTOR pmix init listen rounds=1 quiet=200 finalize"
	assert_success
	assert_each 0 2 -- 'ended 1 code 0'
	assert_each 0 2 -- 'ended 3 code 0'
}

@test "the survivors decide the exit code, and an abort still ends the step" {
	play -N2 -n3 -- pmix init listen fence 2:kill=9 event finalize 0:exit=3
	assert_status 137
	play -N2 -n3 -- pmix init fence exit=7
	assert_status 7
	play -N2 -n3 -- pmix init listen fence 2:kill=9 event 0:abort=42 sleep=20000
	assert_status 42
	assert_contains 'aborted with code 42'
}

@test "job control kills a rank on another node, and the step goes on by default" {
	unset WIREUP_ON_FAILURE
	via_files play -N2 -n4 -- pmix init listen fence 3:sleep=20000 0:slay=3 event 1:slay=3 '?fence' fence=0-2 finalize
	assert_success
	assert_each 0 1 2 -- 'killed 3 code 137'
	assert_each 0 1 2 -- 'fence: UNREACHABLE'
	play -N2 -n2 -- pmix init listen 1:await=never 0:slay=1 event exit=6
	assert_status 6
}

@test "job control signals chosen ranks, and a death by that ends the step" {
	unset WIREUP_ON_FAILURE
	run srun --mpi=wireup -N2 -n3 sh -c "trap 'echo \$SLURM_PROCID: signalled' WINCH
		$ACTOR pmix init fence 0:signal=28@1,2 fence '0:?signal=28@3' '0:?checkpoint' finalize"
	assert_success
	assert_lines '1: signalled' '2: signalled' '0: signal: NOT-FOUND' '0: checkpoint: NOT-SUPPORTED'
	play -N2 -n3 -- pmix init fence 0:signal=11@2 sleep=20000
	assert_status 139
	assert_message 'rank 2 on n. was killed by signal 11'
}

@test "registered files are removed, also a killed rank's" {
	touch of0 of1 kept && chown alice: of0 of1 kept
	play -N2 -n2 -- pmix init listen "0:cleanup=$PWD/of0" "1:cleanup=$PWD/of1" fence 1:kill=9 event finalize
	assert_success
	eventually 5 test ! -e of0 -a ! -e of1
	test -e kept
}

@test "a node's dead server costs only that node's ranks" {
	SLURM_STDOUTMODE=$TASK_FILES play_aside step -N3 -n4 -m cyclic -- pmix init listen fence 1:touch=ready 1:sleep=20000 event fence=0,2,3 finalize
	eventually 10 test -e ready
	kill -KILL "$(server_pid n2)"
	via_files finish step
	assert_success
	assert_each 0 2 3 -- 'ended 1 code 0'
	assert_message 'wireup-server on n2 has died.*; the step goes on$'
}
