/* Running libpmix: all that depends on its release or its inner workings. */
#ifndef WIREUP_PMIX_RELEASE_H
#define WIREUP_PMIX_RELEASE_H

#include <hwloc.h>
#include <pmix.h>
#include <pmix_server.h>

#include "common/job.h"
#include "server/pmix/line.h"

/* A function of the server's that libpmix calls in place of libc's. */
#define OVERRIDES_LIBC __attribute__((visibility("default")))

/* Exits if it cannot. libpmix opens no port: see libpmix_serve(). */
void libpmix_start(const pmix_server_module_t *upcalls, const struct job *job,
		   hwloc_topology_t topology);
/* Exits, saying what failed, unless a call has succeeded. */
void libpmix_check(pmix_status_t status, const char *what);

/* Gives libpmix a connection, whose greeting must have arrived whole. */
void libpmix_serve(int fd);

/* A greeting's kind of peer. */
enum {
	PEER_SIMPLE_CLIENT = 0,
	PEER_TOOL_NEEDS_ID = 3,
	PEER_TOOL_CLIENT = 5,
};

enum greeting_result {
	GREETING_WHOLE,
	GREETING_PARTIAL,
	GREETING_FOREIGN,
	/* From PMIx_tool_init: under a rank's name, or asking for a name. */
	GREETING_OF_TOOL,
	GREETING_OF_NEW_TOOL,
};

enum {
	GREETING_MAX = 4096
};

/*
 * Finds out which rank a connection's first bytes claim to be from. When they
 * are too few, `size` says how many are needed.
 */
enum greeting_result libpmix_read_greeting(struct reader bytes,
					   const char *nspace, uint32_t *rank,
					   size_t *size);

/* The bytes with which libpmix answers a greeting, before any message. */
size_t libpmix_welcome_size(enum greeting_result greeting);

/* libpmix's server keeps one for all ranks of a namespace: the last one's. */
enum libpmix_encoding {
	ENCODING_UP_TO_3,
	ENCODING_FROM_4,
	ENCODING_COUNT,
};

enum libpmix_encoding libpmix_read_encoding(struct reader greeting);

#define RELEASE(major, minor, micro) ((major) << 16 | (minor) << 8 | (micro))
/* The client's, as RELEASE() makes it. */
uint32_t libpmix_read_release(struct reader greeting);

#endif
