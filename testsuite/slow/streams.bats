# More than 1 GiB through slow sinks.
# sandbox: --nodes 2

BATS_TEST_DIRNAME=$BATS_TEST_DIRNAME/../cluster load streams

@test "1 GiB reaches a slow viewer byte for byte" {
	LIMIT=280 through_a_slow_tail 120000000 4M 0.05
}

@test "1 GiB reaches a slow rank byte for byte" {
	LIMIT=280 through_a_slow_rank 120000000 4M 0.05
}
