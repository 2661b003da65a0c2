/*
 * How libpmix writes numbers, strings and values. Up to libpmix 3 a client
 * sends numbers at their full width, and later ones send seven bits a byte, the
 * lowest first. It needs no running libpmix, whose own unpacking copies each
 * value and knows only one encoding for a namespace.
 */
#ifndef WIREUP_PMIX_ENCODING_H
#define WIREUP_PMIX_ENCODING_H

#include <pmix.h>

#include "common/blob.h"

struct body {
	struct reader bytes;
	bool full_width;
};

struct writer {
	struct blob *blob;
	bool full_width;
};

/* Of a type that is a number or a flag; any other fails the reader. */
int64_t take_number(struct body *body, pmix_data_type_t type);
void put_number(const struct writer *writer, pmix_data_type_t type,
		int64_t number);
/* One starts each item of a message, and each string. */
uint32_t take_length(struct body *body);
void put_length(const struct writer *writer, uint32_t length);
/* It points into the body. */
const char *take_text(struct body *body);
void put_text(const struct writer *writer, const char *text);

/*
 * Takes a value, and writes it in the writer's encoding unless that is NULL. It
 * knows the types of libpmix 3, and fails the reader for others.
 */
void pass_value(struct body *body, const struct writer *writer);

#endif
