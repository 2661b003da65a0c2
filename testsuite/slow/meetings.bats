# Steps that meet: with a stopped srun, many at once, and large ones.
# sandbox: --nodes 2 --cpus 160

# "load" looks beside the test file, also for what connect.bash loads.
BATS_TEST_DIRNAME=$BATS_TEST_DIRNAME/../cluster load connect

@test "a step whose srun is stopped holds up a lookup only for a while" {
	open_job 2
	LIMIT=200 envoy b n2 1 publish=b,1 await=over
	eventually 10 has_printed b publish
	LIMIT=200 envoy known n1 1 lookup=b await=stopped lookup=none
	eventually 10 has_printed known 'lookup ok'
	signal b STOP
	envoy new n1 1 lookup=b
	finish new
	assert_success
	assert_contains '0 lookup not-found'
	assert_message 'step [0-9.]+ has not met all other steps of its job'
	touch stopped
	assert_step known '0 lookup ok 1' '0 lookup not-found'
	signal b CONT
	touch over
	finish b
	assert_success
}

@test "twenty steps that start together each find the next one's name" {
	local count=20 number
	open_job 2
	for ((number = 0; number < count; number++)); do
		LIMIT=120 envoy "s$number" "n$((number % 2 + 1))" 1 "publish=k$number,v$number" \
			"lookup=k$(((number + 1) % count)),wait" await=over
	done
	for ((number = 0; number < count; number++)); do
		eventually 60 has_printed "s$number" lookup
	done
	touch over
	for ((number = 0; number < count; number++)); do
		assert_step "s$number" '0 publish ok' "0 lookup ok v$(((number + 1) % count))"
	done
}

@test "a step of 300 ranks and another collect 30 MB in one fence" {
	local value
	value=$(printf 'x%.0s' {1..100000})
	salloc --no-shell -N2 --exclusive
	job=$(job_id)
	open_jobs+=("$job")
	LIMIT=200 envoy large n1,n2 300 "put=x,$value" 0:publish=large,1 meet=small connect fence=collect disconnect
	LIMIT=200 envoy small n1 1 publish=small,1 meet=large connect get=all,pmix.job.size get=7,x fence=collect \
		get=298,x disconnect
	assert_step small '0 '{publish,connect,fence,disconnect}' ok' '0 get ok #300' "0 get ok $value"{7,298}
	finish large
	assert_success
	assert_matches '^[0-9]+ ((dis)?connect|fence) ok$' 900
}
