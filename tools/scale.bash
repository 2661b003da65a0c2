# Simulates large steps, and measures what one machine can of them.
# shellcheck disable=SC2154 # ./dev sets the folders

readonly scale_parts=(steps width switch large largest hub setup delayed)

scale() {
	local part missed=()
	for part; do
		[[ " ${scale_parts[*]} " == *" $part "* ]] || die "'$part' is not one of: ${scale_parts[*]}"
	done
	(($#)) || set -- "${scale_parts[@]}"
	set_up build scale
	build_product
	make_quietly scale-programs
	for part; do
		say "$part"
		limited 1800 "$top/testsuite/scale/run" "$part" </dev/null || missed+=("$part")
	done
	((${#missed[@]} == 0)) || die "failed, or missed a target: ${missed[*]}"
}
