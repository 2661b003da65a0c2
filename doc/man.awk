# Gives a page of the manual the sections of a man page, still in Markdown.
#
#   name      the NAME line
#   see_also  the SEE ALSO line
#   header    a C header whose functions make the SYNOPSIS, if any
#
# Otherwise a code block right under the title is the SYNOPSIS. Tables become
# lists of tagged paragraphs, which fit a terminal of any width.

function section(title) {
	printf "\n# %s\n\n", title
}

function read_header(    line, declaration) {
	while ((getline line <header) > 0) {
		if (!declaration && line !~ /^[a-z].*[ *]wireup_[a-z_]*\(/)
			continue
		sub(/^[ \t]+/, " ", line)
		declaration = declaration line
		if (line ~ /;$/) {
			synopsis = synopsis "`" declaration "`\n\n"
			sub(/\(.*/, "", declaration)
			sub(/.*[ *]/, "", declaration)
			sub(/ - /, ", " declaration " - ", name)
			declaration = ""
		}
	}
}

function split_row(row, cells,    count, i) {
	gsub(/\\\|/, "\001", row)
	sub(/^\| */, "", row)
	sub(/ *\| *$/, "", row)
	count = split(row, cells, / *\| */)
	for (i = 1; i <= count; i++)
		gsub(/\001/, "|", cells[i])
	return count
}

# With more than two columns, each cell but the last is led by its heading.
function print_row(row,    cells, count, i, body) {
	count = split_row(row, cells)
	for (i = 2; i <= columns && i <= count; i++) {
		if (cells[i] == "")
			continue
		if (i < columns)
			body = body "*" headings[i] ":* " cells[i] "  \n    "
		else if (columns > 2 && headings[i] != "meaning")
			body = body "*" headings[i] ":* " cells[i]
		else
			body = body cells[i]
	}
	sub(/[ \n]+$/, "", body)
	printf "%s\n: %s\n\n", cells[1], body
}

NR == 1 {
	if (header)
		read_header()
	section("NAME")
	print name
	if (header) {
		section("SYNOPSIS")
		sub(/.*\//, "", header)
		printf "`#include <%s>`\n\n%s", header, synopsis
	}
	next
}

!described && !in_code && NF {
	described = header || !/^```/ || has_synopsis++
	section(described ? "DESCRIPTION" : "SYNOPSIS")
}

/^```/ { in_code = !in_code }
in_code { print; next }

/^\|/ {
	if (!columns)
		columns = split_row($0, headings)
	else if (!/^[-|: ]*$/)
		print_row($0)
	next
}

{ columns = 0 }
/^## / { section(toupper(substr($0, 4))); next }
/^###/ { sub(/#/, "") }
{ print }

END {
	section("SEE ALSO")
	print see_also
}
