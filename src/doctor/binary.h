/* What an ELF file says of itself. Nothing in it is loaded or run. */
#ifndef WIREUP_BINARY_H
#define WIREUP_BINARY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct binary;

/* NULL with errno, which is ENOEXEC unless it is a whole ELF file. */
struct binary *binary_open(const char *path);
/* Accepts NULL. The texts below last until then. */
void binary_close(struct binary *binary);

const char *binary_path(const struct binary *binary);
bool binary_is_for_same_machine(const struct binary *a, const struct binary *b);
/* The nth DT_NEEDED, DT_RUNPATH or the like; or NULL. */
const char *binary_dynamic_text(const struct binary *binary, int64_t tag,
				size_t nth);

bool binary_defines(const struct binary *binary, const char *symbol);
/* Whether it leaves the symbol to a library. */
bool binary_imports(const struct binary *binary, const char *symbol);
/* The value of a constant array of char, or NULL. */
const char *binary_text_of(const struct binary *binary, const char *symbol);
bool binary_number_of(const struct binary *binary, const char *symbol,
		      uint32_t *number);
/* Whether its constants hold the text, as they still do when it is stripped. */
bool binary_mentions(const struct binary *binary, const char *text);

#endif
