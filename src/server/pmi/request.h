/*
 * The two PMI wire formats, without I/O.
 *
 * PMI-1: a line of "key=value" words; a spawn has a line for each, from "mcmd="
 * to "endcmd". PMI-2: six characters that hold a length, then
 * "key=value;" pairs, in which ";;" stands for ";".
 */
#ifndef WIREUP_PMI_REQUEST_H
#define WIREUP_PMI_REQUEST_H

#include "common/blob.h"

enum {
	/* A PMI-1.2 barrier lists its group: this is room for two million. */
	PMI_REQUEST_MAX = 16 * 1024 * 1024,
	/* Only a spawn has more than a few. */
	PMI_FIELDS_MAX = 256 * 1024,
};

enum pmi_wire {
	PMI_WIRE_1 = 1,
	PMI_WIRE_2,
};

struct pmi_pair {
	const char *key, *value;
};

/* Fields past the most are left out. */
struct pmi_request {
	enum pmi_wire wire;
	const struct pmi_pair *fields;
	size_t field_count;
};

/* Zeroed is empty. */
struct pmi_input {
	struct blob *bytes;
	size_t consumed, searched;
	/* The last request's, as an array. */
	struct blob *fields;
};

enum pmi_parse_result {
	PMI_PARSED,
	PMI_NEED_MORE,
	PMI_MALFORMED,
	PMI_TOO_LONG,
};

void pmi_input_add(struct pmi_input *input, struct reader bytes);
/* The request's strings last until the next call on this input. */
enum pmi_parse_result pmi_input_next(struct pmi_input *input,
				     struct pmi_request *request);
void pmi_input_clear(struct pmi_input *input);

/* NULL when the request has no such field. */
const char *pmi_field(const struct pmi_request *request, const char *key);
const char *pmi_field_or(const struct pmi_request *request, const char *key,
			 const char *fallback);

struct pmi_reply {
	enum pmi_wire wire;
	struct blob *text;
};

/* Starts with the command and its result; an error has a `problem`. */
struct pmi_reply pmi_reply_start(enum pmi_wire wire, const char *command,
				 const char *problem);
/* In PMI-1 only the last field's value may hold spaces. */
void pmi_reply_add(struct pmi_reply *reply, const char *key, const char *value);
void pmi_reply_add_number(struct pmi_reply *reply, const char *key,
			  uint32_t value);
/* Returns the bytes to send, which the caller drops. */
struct blob *pmi_reply_finish(struct pmi_reply *reply);

#endif
