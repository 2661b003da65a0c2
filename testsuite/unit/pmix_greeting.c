#include "harness.h"
#include "sample_greeting.h"
#include "server/pmix/release.h"

static enum greeting_result read_greeting(const struct blob *greeting,
					  size_t size, uint32_t *rank,
					  size_t *needed)
{
	struct blob *copy = blob_from(greeting->data, size);
	enum greeting_result result = libpmix_read_greeting(
		blob_reader(copy), "wireup.7.3", rank, needed);

	blob_drop(copy);
	return result;
}

static enum greeting_result result_of(struct blob *greeting)
{
	uint32_t rank;
	size_t needed;
	enum greeting_result result =
		read_greeting(greeting, greeting->size, &rank, &needed);

	blob_drop(greeting);
	return result;
}

TEST(a_greeting_names_its_rank_once_it_is_whole)
{
	struct blob *greeting = sample_greeting("wireup.7.3", 70000, 0, 8);
	uint32_t rank = 0;
	size_t needed;

	for (size_t size = 0; size < greeting->size; size++) {
		EXPECT(read_greeting(greeting, size, &rank, &needed) ==
		       GREETING_PARTIAL);
		EXPECT(needed > size && needed <= greeting->size);
	}
	EXPECT(read_greeting(greeting, greeting->size, &rank, &needed) ==
	       GREETING_WHOLE);
	EXPECT(rank == 70000);
	blob_drop(greeting);
}

TEST(other_steps_tools_and_long_greetings_are_foreign)
{
	EXPECT(result_of(sample_greeting("wireup.7.30", 0, 0, 8)) ==
	       GREETING_FOREIGN);
	EXPECT(result_of(sample_greeting("wireup.7.3", 0, 1, 8)) ==
	       GREETING_FOREIGN);
	EXPECT(result_of(sample_greeting("wireup.7.3", 0, 0, GREETING_MAX)) ==
	       GREETING_FOREIGN);
}
