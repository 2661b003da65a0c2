/* The body of a PMIx client's message. */
#include <stdlib.h>
#include <string.h>

#include "../unit/sample_request.h"
#include "server/pmix/dialect.h"
#include "target.h"

/* What converts one way converts back. */
static void convert(struct body list)
{
	struct writer there = { blob_create(), !list.full_width };
	struct writer back = { blob_create(), list.full_width };

	while (list.bytes.size && codec_convert_pair(&list, &there))
		continue;
	list = (struct body){ blob_reader(there.blob), there.full_width };
	while (list.bytes.size)
		assert(codec_convert_pair(&list, &back));
	blob_drop(there.blob);
	blob_drop(back.blob);
}

static void run(struct reader input)
{
	struct libpmix_request request = codec_read_request(input);
	pmix_scope_t scope;

	assert(request.command != COMMAND_GET || request.proc_count == 1);
	assert(strlen(request.key) <= PMIX_MAX_KEYLEN);
	for (size_t i = 0; i < request.proc_count; i++)
		assert(!request.procs[i].nspace[PMIX_MAX_NSLEN]);
	assert(request.command == COMMAND_OTHER ||
	       dialect_classify(false, input, &request) != CALL_FOR_LIBPMIX);
	while (request.lists.bytes.size && !request.lists.bytes.failed)
		convert(codec_take_list(&request.lists, &scope));
	free(request.procs);
}

static void make_seeds(void)
{
	/* A string, and an array of one directive. */
	static const char commit[] = "\2\2\2\1\2\1\23"
				     "\2\4a\0\3\2\0"
				     "\2\4b\0\47\30\1\2\0\0\6\5";

	for (int release = 0; release < SAMPLE_RELEASES; release++) {
		save_seed(sample_fence(release));
		save_seed(sample_get(release));
	}
	save_seed(blob_from(commit, sizeof(commit) - 1));
}

const struct target pmix_request_target = { "pmix-request", run, make_seeds };
