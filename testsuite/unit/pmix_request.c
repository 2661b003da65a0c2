#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "sample_request.h"
#include "server/pmix/release.h"

static struct libpmix_request request_of(struct blob *body)
{
	struct libpmix_request request =
		libpmix_read_request(blob_reader(body));

	blob_drop(body);
	return request;
}

TEST(a_fence_names_its_members_in_both_encodings)
{
	for (int release = 0; release < SAMPLE_RELEASES; release++) {
		struct libpmix_request fence =
			request_of(sample_fence(release));

		EXPECT(fence.command == COMMAND_FENCE && fence.proc_count == 2);
		EXPECT(fence.procs[0].rank == 0 && fence.procs[1].rank == 2);
		EXPECT(!strcmp(fence.procs[1].nspace, "wireup.1.0"));
		EXPECT(fence.has_timeout && !fence.immediate);
		free(fence.procs);
	}
}

TEST(a_get_names_its_rank_in_both_encodings)
{
	for (int release = 0; release < SAMPLE_RELEASES; release++) {
		struct libpmix_request get = request_of(sample_get(release));

		EXPECT(get.command == COMMAND_GET && get.procs->rank == 1);
		EXPECT(!strcmp(get.procs->nspace, "wireup.1.0"));
		EXPECT(get.has_timeout && !get.immediate);
		free(get.procs);
	}
}

TEST(a_timeout_of_zero_is_none)
{
	for (int release = 0; release < SAMPLE_RELEASES; release++) {
		struct blob *body = sample_fence(release);
		struct libpmix_request fence;

		body->data[body->size - 1] = 0;
		fence = request_of(body);
		EXPECT(fence.command == COMMAND_FENCE && !fence.has_timeout);
		free(fence.procs);
	}
}

TEST(a_get_may_be_immediate_and_of_a_large_rank)
{
	static const char body[] = "\2\4\2\4a\0\2\360\242\4\2\1\2"
				   "\36pmix.immediate\0\0\1\1";
	struct libpmix_request get =
		libpmix_read_request(reader_of(body, sizeof(body) - 1));

	EXPECT(get.procs->rank == 70000 && get.immediate && !get.has_timeout);
	free(get.procs);
}

TEST(a_fence_that_is_cut_short_has_all_its_members_or_none)
{
	for (int release = 0; release < SAMPLE_RELEASES; release++) {
		struct blob *whole = sample_fence(release);

		for (size_t size = 1; size < whole->size; size++) {
			struct libpmix_request fence =
				request_of(blob_from(whole->data, size));

			EXPECT(!fence.has_timeout);
			EXPECT(fence.command == COMMAND_OTHER
				       ? !fence.procs
				       : fence.procs[1].rank == 2);
			free(fence.procs);
		}
		blob_drop(whole);
	}
}

TEST(only_a_success_is_denied)
{
	uint8_t old[] = { 0, 0, 0, 1, 0, 0, 0, 0 }, new[] = { 2, 0 };
	struct iovec replies[] = { { old, sizeof(old) }, { new, sizeof(new) } };

	for (size_t i = 0; i < COUNT_OF(replies); i++) {
		EXPECT(libpmix_says_success(&replies[i]));
		libpmix_deny_success(&replies[i], PMIX_ERR_TIMEOUT);
		EXPECT(!libpmix_says_success(&replies[i]));
		libpmix_deny_success(&replies[i], PMIX_ERR_UNREACH);
	}
	EXPECT(!memcmp(old, "\0\0\0\1\377\377\377\350", sizeof(old)));
	EXPECT(!memcmp(new, "\2\57", sizeof(new)));
}

TEST(a_get_that_we_write_is_read_as_it_was_meant)
{
	struct blob *sample = sample_get(SAMPLE_LIBPMIX_6), *body;
	struct libpmix_request request;
	struct libpmix_get get, again;

	EXPECT(libpmix_read_plain_get(blob_reader(sample), &get));
	EXPECT(get.proc.rank == 1 && !strcmp(get.key, "b"));
	get.proc.rank = 70000;
	body = libpmix_write_immediate_get(&get);
	EXPECT(libpmix_read_plain_get(blob_reader(body), &again));
	EXPECT(again.proc.rank == 70000 && !strcmp(again.key, "b"));
	request = request_of(body);
	EXPECT(request.immediate &&
	       !strcmp(request.procs->nspace, "wireup.1.0"));
	free(request.procs);
	while (sample->size--)
		EXPECT(!libpmix_read_plain_get(blob_reader(sample), &get));
	blob_drop(sample);
}
