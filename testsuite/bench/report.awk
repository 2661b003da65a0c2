# Reads lines of nodes, job, plugin and microseconds, sorted by nodes and time.
# "cases" lists the JOB:PLUGIN pairs in the order to print.

function quantile(key, fraction,    place, low) {
	place = fraction * (count[key] - 1)
	low = int(place)
	return time[key, low] + (place - low) * (time[key, low + 1] - time[key, low])
}

function print_times(nodes, name,    key, part) {
	key = nodes SUBSEP name
	if (!(key in count))
		return
	split(name, part, ":")
	median[name] = quantile(key, 0.5)
	printf "%5d  %-5s  %-6s  %9.1f  %8.1f %8.1f  %8.1f %8.1f\n", nodes, part[1], part[2], median[name],
		quantile(key, 0.25), quantile(key, 0.75), quantile(key, 0), quantile(key, 1)
}

function print_ratio(job, peer) {
	if ((job ":wireup") in median && (job ":" peer) in median)
		printf "       %s: wireup / %s = %.2f\n", job, peer, median[job ":wireup"] / median[job ":" peer]
}

function print_overhead(    ours, theirs) {
	if (!("true:none" in median && "true:wireup" in median && "true:pmix" in median))
		return
	ours = median["true:wireup"] - median["true:none"]
	theirs = median["true:pmix"] - median["true:none"]
	if (theirs > 0)
		printf "       true, time above none: wireup / pmix = %.1f / %.1f = %.2f\n", ours, theirs, ours / theirs
}

$1 != shapes[shape_count] {
	shapes[++shape_count] = $1
}

{
	key = $1 SUBSEP $2 ":" $3
	time[key, count[key]++] = $4 / 1000
}

END {
	case_count = split(cases, names, " ")
	for (s = 1; s <= shape_count; s++) {
		printf "\n%5s  %-5s  %-6s  %9s  %17s  %17s\n", "nodes", "job", "plugin", "median ms", "quartiles", "least, most"
		for (c = 1; c <= case_count; c++)
			print_times(shapes[s], names[c])
		print_ratio("true", "pmix")
		print_ratio("PMIx", "pmix")
		print_ratio("PMI-2", "pmi2")
		print_overhead()
	}
}
