/* The body of a PMIx client's message, or of libpmix's reply. */
#include <stdlib.h>
#include <string.h>

#include "../unit/sample_request.h"
#include "server/pmix/dialect.h"
#include "target.h"

static void run(struct reader input)
{
	struct libpmix_request request = libpmix_read_request(input);
	struct blob *copy = take_copy(&input, input.size);
	struct iovec reply = { copy->data, copy->size };
	struct libpmix_get get, again;

	if (libpmix_read_plain_get(blob_reader(copy), &get)) {
		struct blob *own = libpmix_write_immediate_get(&get);

		assert(libpmix_read_plain_get(blob_reader(own), &again));
		assert(again.proc.rank == get.proc.rank &&
		       !strcmp(again.key, get.key));
		blob_drop(own);
	}
	assert(request.command != COMMAND_GET || request.proc_count == 1);
	for (size_t i = 0; i < request.proc_count; i++)
		assert(!request.procs[i].nspace[PMIX_MAX_NSLEN]);
	if (dialect_classify(RELEASE(5, 0, 0), input, &request) !=
	    CALL_FOR_LIBPMIX) {
		dialect_disarm(copy->data);
		assert(dialect_classify(RELEASE(5, 0, 0), blob_reader(copy),
					&request) == CALL_FOR_LIBPMIX);
	}
	free(request.procs);
	libpmix_deny_success(&reply, PMIX_ERR_TIMEOUT);
	assert(!libpmix_says_success(&reply));
	blob_drop(copy);
}

static void make_seeds(void)
{
	for (int release = 0; release < SAMPLE_RELEASES; release++) {
		save_seed(sample_fence(release));
		save_seed(sample_get(release));
	}
}

const struct target pmix_request_target = { "pmix-request", run, make_seeds };
