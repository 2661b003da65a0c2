#ifndef WIREUP_NUMBER_H
#define WIREUP_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

/* Reads the decimal digits at `*text`, and moves past them. */
bool scan_u32(const char **text, uint32_t *value);
/* The same for a text that holds nothing else. NULL is no number. */
bool parse_u32(const char *text, uint32_t *value);

#endif
