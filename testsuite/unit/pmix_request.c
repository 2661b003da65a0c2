#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "sample_request.h"
#include "server/pmix/codec.h"

static struct libpmix_request request_of(struct blob *body)
{
	struct libpmix_request request = codec_read_request(blob_reader(body));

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
		EXPECT(fence.timeout_s == 7 && fence.collects &&
		       !fence.immediate);
		free(fence.procs);
	}
}

TEST(a_get_names_its_rank_in_both_encodings)
{
	for (int release = 0; release < SAMPLE_RELEASES; release++) {
		struct libpmix_request get = request_of(sample_get(release));

		EXPECT(get.command == COMMAND_GET && get.procs->rank == 1);
		EXPECT(!strcmp(get.procs->nspace, "wireup.1.0"));
		EXPECT(get.timeout_s == 7 && !get.immediate);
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
		EXPECT(fence.command == COMMAND_FENCE && !fence.timeout_s);
		free(fence.procs);
	}
}

TEST(a_get_may_be_immediate_and_of_a_large_rank)
{
	static const char body[] = "\2\4\2\4a\0\2\360\242\4\2\1\2"
				   "\36pmix.immediate\0\0\1\1";
	struct libpmix_request get =
		codec_read_request(reader_of(body, sizeof(body) - 1));

	EXPECT(get.procs->rank == 70000 && get.immediate && !get.timeout_s);
	free(get.procs);
}

TEST(a_fence_that_is_cut_short_has_all_its_members_or_none)
{
	for (int release = 0; release < SAMPLE_RELEASES; release++) {
		struct blob *whole = sample_fence(release);

		for (size_t size = 1; size < whole->size; size++) {
			struct libpmix_request fence =
				request_of(blob_from(whole->data, size));

			EXPECT(!fence.timeout_s);
			EXPECT(fence.command == COMMAND_OTHER
				       ? !fence.procs
				       : fence.procs[1].rank == 2);
			free(fence.procs);
		}
		blob_drop(whole);
	}
}

TEST(a_gets_key_is_found_after_any_directives)
{
	for (int release = 0; release < SAMPLE_RELEASES; release++) {
		struct blob *body = sample_get(release);
		struct libpmix_request get =
			codec_read_request(blob_reader(body));

		EXPECT(!strcmp(get.key, "b"));
		free(get.procs);
		blob_drop(body);
	}
}

TEST(a_directives_text_is_no_key_and_a_key_no_directive)
{
	static const char keyless[] = "\2\4\2\4a\0\2\1\2\1\2\4d\0\0\3\4b";
	static const char named[] = "\2\4\2\4a\0\2\1\2\0\2\36pmix.immediate";
	struct libpmix_request get =
		codec_read_request(reader_of(keyless, sizeof(keyless)));

	EXPECT(get.command == COMMAND_GET && !*get.key);
	free(get.procs);
	get = codec_read_request(reader_of(named, sizeof(named)));
	EXPECT(!strcmp(get.key, PMIX_IMMEDIATE) && !get.immediate);
	free(get.procs);
}

TEST(a_status_is_written_in_both_encodings)
{
	struct blob *reply = blob_create();

	codec_put_status(&(struct writer){ reply, true }, PMIX_ERR_TIMEOUT);
	codec_put_status(&(struct writer){ reply, false }, PMIX_ERR_TIMEOUT);
	EXPECT(same_bytes(blob_reader(reply),
			  reader_of("\0\0\0\1\377\377\377\350\2\57", 10)));
	blob_drop(reply);
}

SEEDED_TEST(a_number_is_read_as_it_was_written, 500)
{
	uint64_t bits = (uint64_t)random_below(UINT32_MAX) << 32 |
			random_below(UINT32_MAX);
	int64_t number = (int64_t)bits >> random_below(64);
	struct writer writer = { blob_create(), one_in(2) };
	struct body body;

	put_number(&writer, PMIX_INT64, number);
	put_number(&writer, PMIX_SIZE, number);
	put_number(&writer, PMIX_INT, (int)number);
	put_number(&writer, PMIX_UINT16, (uint16_t)number);
	body = (struct body){ blob_reader(writer.blob), writer.full_width };
	EXPECT(take_number(&body, PMIX_INT64) == number);
	EXPECT(take_number(&body, PMIX_SIZE) == number);
	EXPECT(take_number(&body, PMIX_INT) == (int)number);
	EXPECT(take_number(&body, PMIX_UINT16) == (uint16_t)number);
	EXPECT(!body.bytes.size && !body.bytes.failed);
	blob_drop(writer.blob);
}
