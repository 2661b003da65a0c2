# What WIREUP_SANITIZE adds to the build and to the tests.

declare -gA SANITIZERS=([address]='address,undefined' [thread]=thread)

# Those of Slurm's programs that load the plugin.
# shellcheck disable=SC2034 # for those who load this file
PLUGIN_LOADERS=(srun slurmctld slurmd slurmstepd)

sanitizer_flags() {
	[[ ! ${WIREUP_SANITIZE-} ]] || echo "-fsanitize=${SANITIZERS[$WIREUP_SANITIZE]}" \
		"-fno-omit-frame-pointer -Wl,--wrap=clone,--wrap=sigfillset,$WIREUP_BUILD/sanitizer/hooks.o"
}

# Leaves out TSan's reports in which neither side passes through our code. A
# suppression cannot say that: a frame of Slurm's lies under all of the plugin's.
list_sanitizer_reports() {
	find "$WIREUP_SANDBOX"/hosts/*/root/var/tmp -maxdepth 1 -name 'sanitizer.*' -print0 | sort -z |
		xargs -0 -r awk -v top=" $TOP/" '
			function flush() {
				if (text && !foreign) printf "%s:\n%s", file, text
				text = foreign = past_sides = ""
			}
			FNR == 1 || /^=+$/ { flush(); file = FILENAME }
			/^(WARNING: ThreadSanitizer|ThreadSanitizer: reported)/ { foreign = 1 }
			/^  (Location is|(Mutex|Thread) .* created)/ { past_sides = 1 }
			!past_sides && index($0, top) { foreign = 0 }
			!/^=+$/ { text = text $0 "\n" }
			END { flush() }'
}

# Daemons keep their files open, so these stay, and only what is new counts.
assert_no_sanitizer_report() {
	local seen=$BATS_FILE_TMPDIR/sanitizer-reports new
	[[ ${WIREUP_SANITIZE-} ]] || return 0
	list_sanitizer_reports >"$seen.now"
	new=$(diff --new-file --old-line-format= --unchanged-line-format= "$seen" "$seen.now") || true
	mv "$seen.now" "$seen"
	[[ ! $new ]] || fail "a sanitizer reports:" "$new"
}
