# Makes the table from the lines of "measure", sorted by time.

# Its targets: so many times faster than the best GPI-2, and at most so many
# times the floor's time.
function row(name, title, unit, faster, near_floor,    i, line, ours, best, floor, time) {
	if (!(name in measured))
		return
	line = "| " title
	for (i = 1; i <= library_count; i++) {
		time = median(name, libraries[i])
		line = line " | " (time ? shown(time, unit) : "failed")
		if (i > 1 && time && (!best || time < best))
			best = time
	}
	ours = median(name, "wireup")
	floor = median(name, "raw")
	line = line " | " (floor ? shown(floor, unit) : "")
	line = line " | " (ours && best ? ratio(best / ours) verdict(faster, best / ours >= faster, "≥") : "")
	line = line " | " (ours && floor ? ratio(ours / floor) verdict(near_floor, ours / floor <= near_floor, "≤") : "")
	print line " |"
}

function median(name, library,    n) {
	n = count[name, library]
	return n ? (times[name, library, int((n + 1) / 2)] + times[name, library, int(n / 2) + 1]) / 2 : 0
}

function ratio(value) {
	return sprintf(value < 100 ? "%.3g" : "%.0f", value)
}

function verdict(target, met, sign) {
	return target ? " (" sign " " target ": " (met ? "met" : "**missed**") ")" : ""
}

function shown(microseconds, unit) {
	if (unit == "ms")
		return ratio(microseconds / 1000) " ms"
	if (unit == "MB/s")
		return ratio(1048576 / microseconds) " MB/s"
	if (unit == "M/s")
		return ratio(1 / microseconds) " M/s"
	return ratio(microseconds) " µs"
}

sub(/^# /, "") { print $0 "\n"; next }

NF == 3 && $3 > 0 {
	measured[$1]
	times[$1, $2, ++count[$1, $2]] = $3
}

END {
	library_count = split(library_list, libraries, " ")
	head = "| work | wireup"
	rule = "|---|---|---|---|---|"
	for (i = 2; i <= library_count; i++) {
		head = head " | GPI-2 " substr(libraries[i], index(libraries[i], ":") + 1)
		rule = rule "---|"
	}
	print head " | floor | times faster than GPI-2 | times the floor's time |\n" rule

	row("launch2", "`srun` to the first segment, 2 nodes", "ms", 5)
	row("launch16", "`srun` to the first segment, 16 nodes", "ms", 5)
	row("init2", "`main` to the first segment, 2 nodes", "ms", 5)
	row("init16", "`main` to the first segment, 16 nodes", "ms", 5)
	row("notify", "a notified 8 B write, one way", "µs", 5, 2)
	row("write", "1 MiB writes", "MB/s", 2, 1.25)
	row("read", "1 MiB reads", "MB/s", 2, 1.25)
	row("rate", "8 B writes", "M/s", 2)
	row("atomic", "fetch-and-add", "µs", 2)
	row("passive", "a passive 8 B message, one way", "µs", 2)
	row("barrier", "barrier", "µs", 2)
	row("allreduce", "allreduce of one number", "µs", 2)
	row("near-notify", "within a node: a notified 8 B write, one way", "µs", 0, 2)
	row("near-atomic", "within a node: fetch-and-add", "µs", 0, 2)

	print "\nThe floor is `srun --mpi=none date` for start-up, `fi_pingpong` across nodes, and one way of a bare ping-pong within a node."
}
