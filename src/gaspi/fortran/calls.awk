# Turns calls.txt into the modules' interfaces (language=fortran), or into the
# functions that those are bound to (language=c).
#
# Fortran has no unsigned integers, and its timeout is a default integer, so
# that a plain 1000 is one. Each C function takes exactly what Fortran passes,
# and leaves it to C's own conversions to make GASPI's types of that.

function kind(name, fortran_type, c_type) {
	fortran_of[name] = fortran_type
	c_of[name] = c_type
}

function integer_kinds(names, c_type,    list, i) {
	for (i = split(names, list, " "); i; i--)
		kind(list[i], "integer(gaspi_" list[i] "_t)", c_type)
}

BEGIN {
	integer_kinds("group queue_id segment_id", "signed char")
	integer_kinds("rank", "short")
	integer_kinds("timeout number notification notification_id statistic_counter memory_description", "int")
	integer_kinds("size offset alloc atomic_value time cycles", "long")
	kind("byte", "integer(c_signed_char)", "signed char")
	kind("int", "integer(gaspi_int)", "int")
	kind("float", "real(gaspi_float)", "float")
	kind("config", "type(gaspi_config_t)", "gaspi_config_t")
	kind("pointer", "type(c_ptr)", "void *")
	kind("function", "type(c_funptr)", "gaspi_reduce_operation_t")

	if (language == "c")
		print "/* Made from calls.txt. */\n#include <GASPI_Ext.h>\n\n#pragma GCC visibility push(default)"
	else
		print "! Made from calls.txt in wireup's source."
}

# The fields from the given one on, with what "set" named filled in.
function expanded(first,    i, text) {
	for (i = first; i <= NF; i++)
		text = text " " ($i ~ /^\$/ ? sets[substr($i, 2)] : $i)
	return text
}

# Fills names, kinds and is_output, and returns their number.
function read_arguments(    count, words, i, parts) {
	count = split(expanded(2), words, " ")
	for (i = 1; i <= count; i++) {
		is_output[i] = sub(/\*$/, "", words[i])
		kinds[i] = split(words[i], parts, ":") > 1 ? parts[2] : "pointer"
		names[i] = parts[1]
		if (!(kinds[i] in c_of)) {
			print FILENAME ":" FNR ": no kind is named " kinds[i] >"/dev/stderr"
			exit 1
		}
	}
	return count
}

function print_interface(call, count,    i) {
	printf "\n    function gaspi_%s( &\n", call
	for (i = 1; i <= count; i++)
		printf "        %s%s &\n", names[i], (i < count ? "," : "")
	printf "        ) bind(c, name=\"gaspi_fortran_%s\")\n      import\n", call
	for (i = 1; i <= count; i++)
		printf "      %s%s :: %s\n", fortran_of[kinds[i]], (is_output[i] ? "" : ", value"), names[i]
	printf "      integer(gaspi_return_t) :: gaspi_%s\n    end function\n", call
}

# It calls the gaspi_ name, so that a profiler sees Fortran programs too.
function print_function(call, count,    i, head, arguments) {
	for (i = 1; i <= count; i++) {
		head = head (i > 1 ? ", " : "") (is_output[i] ? "void *" : c_of[kinds[i]]) " " names[i]
		arguments = arguments (i > 1 ? ", " : "") names[i]
	}
	head = "int gaspi_fortran_" call "(" head ")"
	printf "\n%s;\n%s\n{\n\treturn gaspi_%s(%s);\n}\n", head, head, call, arguments
}

function end_module() {
	if (module == "gaspi_ext")
		while ((getline line <text_calls) > 0)
			print line
	if (module)
		print "  end interface\nend module"
}

/^#/ || !NF { next }
$1 == "set" { sets[$2] = expanded(3); next }

$1 == "module" {
	if (language == "c")
		next
	end_module()
	module = $2
	printf "\nmodule %s\n  use gaspi_types\n  implicit none\n\n  interface", module
	next
}

{
	by_hand = sub(/^!/, "", $1)
	if (language != "c")
		print_interface($1, read_arguments())
	else if (!by_hand)
		print_function($1, read_arguments())
}

END { end_module() }
