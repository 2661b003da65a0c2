# Writes the Markdown tables, and the plot's points to the file "points".
#
# Where a row lists "none", the time of /bin/true under none is taken off each
# launcher's before they are compared. Where it lists "floor" and that alone
# takes longer than the target allows, 1.2 times the floor meets the target.

function number(x,    size) {
	size = x < 0 ? -x : x
	return sprintf(size >= 100 || x == int(x) ? "%.0f" : size >= 10 ? "%.1f" : size >= 0.1 ? "%.2f" : "%.3f", x)
}

function unit(row) {
	return figure[row] == "idle" ? "" : figure[row] ~ /memory|growth/ ? ", KiB" : ", ms"
}

# Returns a launcher's cell, and sets score[launcher] if it has a figure.
function cell(row, shape, launcher,    job_name, variant, key, series, text) {
	job_name = launcher == "none" ? "true" : job[row]
	variant = best_variant(shape, job_name, launcher, figure[row])
	if (variant == "")
		return ""
	key = shape SUBSEP job_name SUBSEP variant
	if (launcher == "wireup" && trouble[key] != "")
		our_trouble = trouble[key]
	if (!is_usable(key, figure[row]))
		return trouble[key]
	series = key SUBSEP figure[row]
	score[launcher] = median(series)
	text = number(score[launcher])
	if (count[series] > 1)
		text = text " (" number(quantile(value, series, 0.25)) "–" number(quantile(value, series, 0.75)) ")"
	if ((series, 0) in cpu)
		text = text " / " number(quantile(cpu, series, 0.5))
	if (sub(/^[^+]*\+/, "", variant))
		text = text " `" variant "`"
	return failures[key] ? text ", " failures[key] " " trouble[key] : text
}

function take_off_none(    launcher) {
	if (!("none" in score)) {
		split("", score)
		return
	}
	for (launcher in score)
		if (launcher != "none" && launcher != "floor")
			score[launcher] -= score["none"]
}

function best_peer(list,    names, n, i, best) {
	n = split(list, names, " ")
	for (i = 1; i <= n; i++)
		if (names[i] in score && (best == "" || score[names[i]] < score[best]))
			best = names[i]
	return best
}

function conclude(row, shape, measured, goal, verdict) {
	if (our_trouble != "")
		verdict = our_trouble == "absent" ? "not run" : "**missed**: " our_trouble
	summary[row, shape] = verdict
	if (measured != "") {
		summary[row, shape] = measured " " verdict
		sub(/ of [^ ]*/, "", summary[row, shape])
	}
	return measured " | " goal " | " verdict
}

function judge_count(row, shape,    bound, met) {
	if (!("wireup" in score))
		return conclude(row, shape, "", "", "not run")
	bound = substr(target[row], 2) + 0
	met = target[row] ~ /^=/ ? score["wireup"] == bound : score["wireup"] < bound
	return conclude(row, shape, "", target[row] ~ /^=/ ? bound : "under " bound, met ? "met" : "**missed**")
}

# What a peer has beaten is no floor, unless that peer is spared the library's work.
function floor_of(peer) {
	return score["floor"] > score[peer] && peer != "known" ? score[peer] : score["floor"]
}

function floor_bars(limit, peer) {
	return "floor" in score && floor_of(peer) > limit * score[peer]
}

# The ratios are for 8 nodes or more. On fewer, wireup must not lose, and where
# pmix is a peer it is the only one.
function judge_ratio(row, shape,    limit, list, peer, ratio, verdict) {
	limit = target[row]
	list = peers[row]
	if (shape + 0 < 8 && limit != "") {
		if (list ~ /pmix/)
			list = "pmix"
		if (list == "pmix" || limit < 1)
			limit = 1
	}
	peer = best_peer(list)
	if (!("wireup" in score) || peer == "" || score[peer] <= 0)
		return conclude(row, shape, "", limit, "no comparison")
	ratio = score["wireup"] / score[peer]
	if (limit == "")
		return conclude(row, shape, sprintf("%.2f of %s", ratio, peer), "none", "")
	verdict = ratio <= limit + 0 ? "met" : "**missed**"
	if (ratio > limit + 0 && floor_bars(limit, peer))
		verdict = sprintf("%s (%.2f x floor)", score["wireup"] <= 1.2 * floor_of(peer) ? "met" : verdict,
			score["wireup"] / floor_of(peer))
	if (!plotted[row])
		plotted[row] = ++plot_rows
	printf "%d\t%s\t%s\t%f\n", plotted[row], name[row], shape, ratio / limit >points
	return conclude(row, shape, sprintf("%.2f of %s", ratio, peer), limit, verdict)
}

function table_line(row, shape, launchers, n,    i, line) {
	split("", score)
	our_trouble = ""
	for (i = 1; i <= n; i++)
		line = line " " cell(row, shape, launchers[i]) " |"
	if (!((shape, job[row]) in was_run))
		return ""
	if (others[row] ~ /none/)
		take_off_none()
	has_shape[shape] = has_row[row] = 1
	return "| " shape " |" line " " (target[row] ~ /^[<=]/ ? judge_count(row, shape) : judge_ratio(row, shape)) " |\n"
}

function heading(text,    rule) {
	rule = text
	gsub(/[^|]+/, "---", rule)
	return text "\n" rule "\n"
}

function table(row,    launchers, n, i, head, lines) {
	n = split("wireup " peers[row] " " others[row], launchers, " ")
	for (i = 1; i <= n; i++)
		head = head " " launchers[i] " |"
	for (i = 1; i <= shape_count; i++)
		lines = lines table_line(row, shapes[i], launchers, n)
	if (lines == "")
		return ""
	return "\n### " title[row] unit(row) "\n\n" heading("| shape |" head " ratio | target | verdict |") lines
}

function print_summary(    row, i, line) {
	line = "| work | target |"
	for (i = 1; i <= shape_count; i++)
		if (shapes[i] in has_shape)
			line = line " " shapes[i] " |"
	printf "\nwireup's figure over the best peer's. Below 8 nodes the target is only not to lose.\n\n%s", heading(line)
	for (row = 1; row <= row_count; row++) {
		if (!(row in has_row))
			continue
		line = "| " title[row] " | " target[row] (target[row] ~ /^</ ? " KiB" : "") " |"
		for (i = 1; i <= shape_count; i++)
			if (shapes[i] in has_shape)
				line = line " " summary[row, shapes[i]] " |"
		print line
	}
}

END {
	shape_count = split(shape_list, shapes, "\n")
	for (each = 1; each <= row_count; each++)
		tables = tables table(each)
	print_summary()
	print "\nA cell below is the median (and quartiles) / the median CPU time of all hosts, and the best `settings`."
	printf "%s", tables
}
