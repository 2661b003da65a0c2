#include "api/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "wireup.h"

static _Thread_local char latest[ERROR_TEXT_SIZE];

const char *wireup_error(void)
{
	return latest;
}

int error_set(int code, const char *format, ...)
{
	char text[ERROR_TEXT_SIZE] = "";
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	memcpy(latest, text, sizeof(latest));
	return code;
}

int error_from_errno(const char *action)
{
	int code = errno;

	return error_set(-code, "cannot %s: %s", action, strerror(code));
}

int error_no_memory(void)
{
	return error_set(-ENOMEM, "out of memory");
}

void failure_keep(struct failure *failure, int code)
{
	failure->code = code;
	memcpy(failure->text, latest, sizeof(failure->text));
}

int failure_report(const struct failure *failure)
{
	return error_set(failure->code, "%s", failure->text);
}
