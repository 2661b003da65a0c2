/*
 * The messages that the server reads and answers in libpmix's place. Clients
 * of different releases disagree about them, and libpmix's server speaks only
 * its own release's.
 */
#ifndef WIREUP_PMIX_DIALECT_H
#define WIREUP_PMIX_DIALECT_H

#include "server/pmix/codec.h"
#include "server/pmix/release.h"

enum call_kind {
	/* The codec reads these, from every release. */
	CALL_COMMIT,
	CALL_GET,
	CALL_FENCE,
	/* A fence that names a group. */
	CALL_GROUP_FENCE,
	/* Or a disconnect. It is only overheard: libpmix answers. */
	CALL_CONNECT,

	CALL_CONSTRUCT,
	CALL_DESTRUCT,
	/* A get that a group's context id qualifies. */
	CALL_GROUP_GET,
	CALL_LOG,
	CALL_QUERY,
	/* Job control that sends a signal. */
	CALL_SIGNAL,
	/* Registers an event handler. It is overheard. */
	CALL_LISTEN,
	/* PMIx_IOF_pull. It is overheard, and libpmix's answer is withheld. */
	CALL_PULL,
	/* Also the number of kinds. */
	CALL_FOR_LIBPMIX,
};

/* What a call says. Each kind has only some of it. */
struct call_content {
	/* A group's name, or a get's key; never NULL. */
	char *name;
	pmix_proc_t *procs;
	size_t proc_count;
	pmix_info_t *directives, *entries;
	size_t directive_count, entry_count;
	pmix_query_t *queries;
	size_t query_count;
	pmix_status_t *codes;
	size_t code_count;
	pmix_iof_channel_t channels;
};

/* It needs no running libpmix. `request` was read from the body. */
enum call_kind dialect_classify(bool full_width, struct reader body,
				const struct libpmix_request *request);

/*
 * Takes over the request's processes, and completes its timeout. False if it is
 * malformed. Needs dialect_clear() either way.
 */
bool dialect_read(enum call_kind kind, uint32_t release, struct reader body,
		  struct libpmix_request *request,
		  struct call_content *content);
void dialect_clear(struct call_content *content);

/* For a query or job control. */
struct blob *dialect_info_reply(pmix_status_t status, const pmix_info_t *infos,
				size_t count);
/* `context_id` is 0 when none was asked for. */
struct blob *dialect_construct_reply(uint32_t release,
				     const pmix_proc_t *members, size_t count,
				     size_t context_id);
struct blob *dialect_get_reply(const pmix_proc_t *owner,
			       const pmix_info_t *entry, size_t context_id);

#endif
