#include "common/alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *memory)
{
	if (!memory)
		abort();
	return memory;
}

void *must_calloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size));
}

void *must_realloc(void *old, size_t size)
{
	return checked(realloc(old, size ? size : 1));
}

char *must_strdup(const char *text)
{
	return checked(strdup(text));
}

char *must_vformat(const char *format, va_list args)
{
	char *text;

	if (vasprintf(&text, format, args) < 0)
		abort();
	return text;
}

char *must_format(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = must_vformat(format, args);
	va_end(args);
	return text;
}
