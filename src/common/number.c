#include "common/number.h"

#include <ctype.h>
#include <stdlib.h>

bool scan_u32(const char **text, uint32_t *value)
{
	unsigned long long number;
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	number = strtoull(*text, &end, 10);
	*text = end;
	*value = number;
	return number <= UINT32_MAX;
}

bool parse_u32(const char *text, uint32_t *value)
{
	return text && scan_u32(&text, value) && !*text;
}
