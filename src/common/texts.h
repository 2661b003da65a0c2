/* A list of strings that owns them, in the shape of argv. Zeroed is empty. */
#ifndef WIREUP_TEXTS_H
#define WIREUP_TEXTS_H

#include "common/blob.h"

struct texts {
	/* Ends with NULL, unless it is NULL itself. */
	char **each;
	uint32_t count;
};

void texts_add(struct texts *texts, const char *text);
void texts_print(struct texts *texts, const char *format, ...)
	PRINTF_LIKE(2, 3);
void texts_add_all(struct texts *texts, const struct texts *more);
/* With a space between each two. The caller frees it. */
char *texts_join(const struct texts *texts);
void texts_clear(struct texts *texts);

void texts_encode(const struct texts *texts, struct blob *blob);
struct texts texts_decode(struct reader *reader);

#endif
