/* Published names and searches for them, as servers and hubs exchange them. */
#ifndef WIREUP_NAME_H
#define WIREUP_NAME_H

#include "common/blob.h"

enum {
	NAME_KEY_MAX = 4095,
	NAME_VALUE_MAX = 16 * 1024 * 1024,
	/* What one step may have published at a time. */
	NAMES_MAX = 65536,
	NAMES_SIZE_MAX = 256 * 1024 * 1024,
};

enum name_range {
	RANGE_JOB,
	RANGE_STEP,
	RANGE_HOST,
	RANGE_RANK,
	RANGE_COUNT,
};

enum name_life {
	/* Until its step ends. */
	LIFE_STEP,
	/* Until its rank's program ends. */
	LIFE_RANK,
	/* Until it is looked up. Several may have one key. */
	LIFE_ONE_READ,
	/* As its step ends well, another that it knows takes it over. */
	LIFE_JOB,
	LIFE_COUNT,
};

enum name_result {
	NAME_OK,
	NAME_NOT_FOUND,
	NAME_DUPLICATE,
	NAME_TOO_LARGE,
	/* The step holds NAMES_MAX or NAMES_SIZE_MAX already. */
	NAME_NO_ROOM,
	/* A waiting lookup: the only step that would publish it has gone. */
	NAME_FORLORN,
	NAME_RESULT_COUNT,
};

/* Who publishes or seeks a key, and among whom. */
struct label {
	const char *key;
	enum name_range range;
	uint32_t step, rank;
	const char *host;
};

struct name {
	struct label label;
	enum name_life life;
	/* A string with its terminator, or else bytes that PMIx has packed. */
	bool is_text;
	struct reader value;
};

enum search_kind {
	SEARCH_NOW,
	SEARCH_WAITING,
	/* For a lasting name in the very same range: a duplicate. */
	SEARCH_RIVAL,
	SEARCH_KINDS,
};

struct search {
	struct label label;
	enum search_kind kind;
};

/* Decoding fails the reader, or gives pointers into its bytes. */
void name_encode(const struct name *name, struct blob *blob);
struct name name_decode(struct reader *reader);
void search_encode(const struct search *search, struct blob *blob);
struct search search_decode(struct reader *reader);

/* Each must be within the other's range. */
bool search_matches(const struct search *search, const struct name *name);

/*
 * Open MPI's acceptor publishes "PORT:accept" and reads "PORT:connect", and its
 * caller does the reverse; a port ends in a colon and a number. Returns the
 * length of the port in a key with that ending, or 0.
 */
size_t key_port_length(const char *key, const char *ending);

#endif
