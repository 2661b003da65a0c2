# What the slow tests share.

# "load" looks beside the test file, also for what wireup.bash loads.
BATS_TEST_DIRNAME=$BATS_TEST_DIRNAME/../cluster load wireup

# Shows its input at once, even if the test passes.
note() {
	sed 's/^/# /' >&3
}

# need_memory MIB: skips the test rather than starve the machine.
need_memory() {
	(($(awk '/^MemAvailable/ { print int($2 / 1024) }' /proc/meminfo) > $1)) ||
		skip "it needs $1 MiB of free memory"
}
