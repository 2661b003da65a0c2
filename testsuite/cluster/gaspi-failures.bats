# sandbox: --nodes 2

load harness/cluster
load gaspi

# survive NODES SCENARIO
survive() {
	via_files run srun --mpi=wireup --overcommit -N "$1" -n 4 "$PROGRAMS/gaspi/rank" "$2"
	assert_success
	assert_contains 'the step goes on'
	assert_matches '^rank [023] passed$' 3
	refute_contains ' gave '
}

@test "a crashed rank ends the step" {
	gaspi 2 3 crash
	assert_status 7
	assert_contains 'rank 2 on n2 exited with code 7 before it finalized'
}

@test "after gaspi_proc_kill, calls that need the rank fail, and the others go on" {
	survive 1 killed
	for provider in tcp 'tcp;ofi_rxm' sockets; do
		FI_SOCKETS_PE_WAITTIME=0 FI_PROVIDER=$provider survive 2 killed
	done
}

@test "with WIREUP_ON_FAILURE=notify, so they do after any death" {
	WIREUP_ON_FAILURE=notify survive 2 died
}

@test "a death ends the waits that name no peer and have no timeout" {
	WIREUP_ON_FAILURE=notify survive 2 awaited
}

is_stopped() {
	on_host n2 grep -q 'State:.T' "/proc/$(head -1 out.1)/status"
}

@test "a rank that a connectionless provider cannot reach is given up" {
	WIREUP_TIMEOUT=3 FI_PROVIDER='tcp;ofi_rxm' start job \
		srun --mpi=wireup --output=out.%t -N2 "$PROGRAMS/gaspi/rank" unreachable
	eventually 10 is_stopped
	touch go
	finish job
	assert_success
	run cat out.0
	assert_contains 'lost rank 1: it could not be reached for 3 s'
	assert_contains 'rank 0 passed'
}

@test "a living rank that another has given up stops waiting for it" {
	WIREUP_TIMEOUT=1 FI_PROVIDER='tcp;ofi_rxm' start job \
		srun --mpi=wireup --output=out.%t -N2 "$PROGRAMS/gaspi/rank" abandoned
	eventually 10 is_stopped
	touch go
	eventually 10 grep -q 'lost rank 1' out.0
	on_host n2 kill -CONT "$(head -1 out.1)"
	finish job
	assert_success
	run cat out.0 out.1
	assert_contains 'lost rank 0: it cannot reach this rank'
	assert_contains 'rank 0 passed'
	assert_contains 'rank 1 passed'
}

@test "a rank without descriptors says so, and nobody waits for it" {
	passes 1 3 out-of-descriptors
	assert_matches '^GASPI: rank 1 on n1: cannot accept .*raise "ulimit -n"$'
}

# call USER NAME BYTES: sends so many to that abstract socket, and awaits the hang-up.
call() {
	# shellcheck disable=SC2016 # Perl's variables
	on_host --user "$1" n1 perl -MSocket -e '
		$SIG{PIPE} = "IGNORE";
		socket(my $line, AF_UNIX, SOCK_STREAM, 0);
		connect($line, pack_sockaddr_un("\0$ARGV[0]")) or die $!;
		syswrite($line, "\0" x $ARGV[1]);
		exit !!sysread($line, my $answer, 1)' "$2" "$3"
}

@test "a rank's socket turns away another user, and a caller without the secret" {
	local name
	start job srun --mpi=wireup -N1 -n2 "$PROGRAMS/gaspi/rank" await-file sizes
	eventually 10 grep -q waiting job.out
	name=$(on_host n1 grep -m1 -o 'wireup-gaspi-.*' /proc/net/unix)
	call bob "$name" 0
	call alice "$name" 32
	touch go
	finish job
	assert_success
	assert_matches '^rank [01] passed$' 2
}
