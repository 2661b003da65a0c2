# The tarball is whole.
# sandbox: none
# shellcheck disable=SC2154 # bats sets them

load site

@test "make distcheck passes" {
	run make -C "$WIREUP_BUILD" --jobs "$(nproc)" distcheck
	output=$(tail -n 60 <<<"$output")
	assert_success
}

@test "the tarball holds every file of the repository, and no program" {
	tar -C "$BATS_TEST_TMPDIR" --strip-components 1 -xf "$WIREUP_BUILD/wireup-$(built_with VERSION).tar.gz"
	cd "$BATS_TEST_TMPDIR"
	git -c safe.directory="$TOP" -C "$TOP" ls-files -z ':!.gitignore' | xargs -0 ls >/dev/null
	run grep -rlP '\A\x7fELF' .
	assert_output ''
}
