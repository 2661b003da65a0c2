/*
 * The commits, fences and gets of libpmix's clients, from 2.1 on, and the
 * replies to them. It needs no running libpmix.
 */
#ifndef WIREUP_PMIX_CODEC_H
#define WIREUP_PMIX_CODEC_H

#include "server/pmix/encoding.h"

enum libpmix_command {
	COMMAND_OTHER = 0,
	COMMAND_COMMIT = 2,
	COMMAND_FENCE = 3,
	COMMAND_GET = 4,
	COMMAND_CONNECT = 10,
	COMMAND_DISCONNECT = 11,
	/* Before a get with PMIX_GET_REFRESH_CACHE, from libpmix 5 on. */
	COMMAND_REFRESH = 33,
};

struct libpmix_request {
	enum libpmix_command command;
	/* A collective's members, or whom a get asks. The caller frees them. */
	pmix_proc_t *procs;
	size_t proc_count;
	/* What a get asks for, or "". It points into the message. */
	const char *key;
	/* 0 for none. */
	uint32_t timeout_s;
	/* The rank does not wait for what is not there yet. */
	bool immediate;
	bool refreshes, collects;
	pmix_scope_t scope;
	/* What follows a commit's command. */
	struct body lists;
};

struct libpmix_request codec_read_request(struct reader bytes);

/* A commit is lists of pairs, each for one scope. */
struct body codec_take_list(struct body *lists, pmix_scope_t *scope);
/* A pair is a key and a value. */
const char *codec_take_key(struct body *list);
/* Takes a whole pair. False, and writes nothing, where pass_value() fails. */
bool codec_convert_pair(struct body *list, const struct writer *writer);

/* Every reply starts with it. */
void codec_put_status(const struct writer *reply, pmix_status_t status);
/* In the reply to a get, this comes before each rank's pairs. */
void codec_put_owner(const struct writer *reply, const char *nspace,
		     uint32_t rank, size_t pairs_size);

#endif
