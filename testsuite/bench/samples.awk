# Reads the rows and then runs.tsv, sorted by value, and answers questions
# about them for report.awk. A case is a shape, a job and a launcher with its
# settings; a series is a case and a figure.

NR == FNR {
	row_count++
	name[row_count] = $1
	job[row_count] = $2
	figure[row_count] = $3
	target[row_count] = $5
	peers[row_count] = $6
	others[row_count] = $7
	title[row_count] = $8
	next
}

$1 != "run" {
	this_case = $2 SUBSEP $3 SUBSEP $4
	was_run[$2, $3] = 1
	launcher_name = $4
	sub(/\+.*/, "", launcher_name)
	if (!seen[this_case]++)
		variants[$2, $3, launcher_name] = variants[$2, $3, launcher_name] " " $4
	if ($5 != "ok") {
		failures[this_case]++
		if (trouble[this_case] != "incorrect")
			trouble[this_case] = $5
		next
	}
	place = count[this_case, $6]++
	value[this_case, $6, place] = $7
	if ($8 != "")
		insert_cpu(this_case SUBSEP $6, place, $8 + 0)
}

function insert_cpu(series, i, time) {
	for (; i > 0 && cpu[series, i - 1] > time; i--)
		cpu[series, i] = cpu[series, i - 1]
	cpu[series, i] = time
}

function quantile(values, series, fraction,    at, low) {
	at = fraction * (count[series] - 1)
	low = int(at)
	return values[series, low] + (at - low) * (values[series, low + 1] - values[series, low])
}

function median(series) {
	return quantile(value, series, 0.5)
}

# The launcher's best setting among those that never gave a wrong answer; or,
# with no figure from any, one that failed; or "".
function best_variant(shape, job_name, launcher, figure_name,    list, n, i, key, best, least) {
	n = split(variants[shape, job_name, launcher], list, " ")
	for (i = 1; i <= n; i++) {
		key = shape SUBSEP job_name SUBSEP list[i]
		if (is_usable(key, figure_name) && (best == "" || median(key SUBSEP figure_name) < least)) {
			best = list[i]
			least = median(key SUBSEP figure_name)
		}
	}
	return best != "" ? best : list[1]
}

function is_usable(key, figure_name) {
	return count[key, figure_name] > 0 && trouble[key] != "incorrect"
}
