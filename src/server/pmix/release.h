/* Running libpmix: all that depends on its release or its inner workings. */
#ifndef WIREUP_PMIX_RELEASE_H
#define WIREUP_PMIX_RELEASE_H

#include <hwloc.h>
#include <pmix.h>
#include <pmix_server.h>
#include <sys/uio.h>

#include "common/job.h"

/* A function of the server's that libpmix calls in place of libc's. */
#define OVERRIDES_LIBC __attribute__((visibility("default")))

/* Of every message since PMIx 2.0; in host order only in a greeting. */
struct libpmix_header {
	int32_t index;
	uint32_t tag;
	uint32_t length;
	uint8_t padding[sizeof(size_t) - sizeof(uint32_t)];
};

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

enum libpmix_command {
	COMMAND_OTHER = 0,
	COMMAND_COMMIT = 2,
	COMMAND_FENCE = 3,
	COMMAND_GET = 4,
	COMMAND_CONNECT = 10,
	COMMAND_DISCONNECT = 11,
};

struct libpmix_request {
	enum libpmix_command command;
	/* A collective's members, or whom a get asks. The caller frees them. */
	pmix_proc_t *procs;
	size_t proc_count;
	bool has_timeout;
	/* The rank does not wait for what is not there yet. */
	bool immediate;
};

/* Reads the body of a client's message, from libpmix 2.1 on. */
struct libpmix_request libpmix_read_request(struct reader bytes);

struct libpmix_get {
	pmix_proc_t proc;
	pmix_key_t key;
};

/*
 * Whether it is a get of a posted key, from libpmix 4 or later, whose
 * directives say only how long to wait.
 */
bool libpmix_read_plain_get(struct reader bytes, struct libpmix_get *get);
/*
 * Asked to refresh a rank of its own node, libpmix sends nothing, and the
 * client keeps the old value. This makes such a request a plain get.
 */
void libpmix_mend_refresh(uint8_t *body, size_t size, const struct job *job);
/* The body of a get that waits for nothing. */
struct blob *libpmix_write_immediate_get(const struct libpmix_get *get);
/* Turns what PMIx_server_dmodex_request() gives into such data of a reply. */
struct blob *libpmix_write_rank_data(const char *nspace, uint32_t rank,
				     struct reader packed);
/* The ranks' data in a reply's body, to which more may be appended; or none. */
struct reader libpmix_read_get_reply(const struct iovec *reply);

/* These two take a reply's body. The error must be from -1 to -64. */
bool libpmix_says_success(const struct iovec *reply);
void libpmix_deny_success(const struct iovec *reply, pmix_status_t error);

#endif
