/*
 * Allocation that cannot fail. Every size that comes from outside is checked
 * against a limit first, so running out means that the process is lost anyway.
 */
#ifndef WIREUP_ALLOC_H
#define WIREUP_ALLOC_H

#include <stdarg.h>
#include <stddef.h>

#define PRINTF_LIKE(index, first) __attribute__((format(printf, index, first)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

void *must_calloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *must_realloc(void *old, size_t size) __attribute__((returns_nonnull));
char *must_strdup(const char *text) __attribute__((returns_nonnull));
char *must_format(const char *format, ...) PRINTF_LIKE(1, 2)
	__attribute__((returns_nonnull));
char *must_vformat(const char *format, va_list args) PRINTF_LIKE(1, 0)
	__attribute__((returns_nonnull));

#endif
