/* The first bytes on the server's PMIx port. */
#include "../unit/sample_greeting.h"
#include "server/pmix/identity.h"
#include "server/pmix/release.h"
#include "target.h"

static void restate(struct reader input)
{
	struct blob *body;

	if (!take_bytes(&input, sizeof(struct libpmix_header)) || !input.size)
		return;
	body = blob_from(input.data, input.size);
	identity_restate(body->data, body->size, (struct identity){ 7, 7 });
	blob_drop(body);
}

static void run(struct reader input)
{
	uint32_t rank;
	size_t size;
	enum greeting_result result =
		libpmix_read_greeting(input, "wireup.7.3", &rank, &size);

	if (result != GREETING_FOREIGN)
		assert(size <= GREETING_MAX &&
		       (size > input.size) == (result == GREETING_PARTIAL));
	libpmix_read_release(input);
	if (result != GREETING_FOREIGN && result != GREETING_PARTIAL)
		restate(input);
}

static void make_seeds(void)
{
	save_seed(sample_greeting("wireup.7.3", 5, 0, 8));
}

const struct target pmix_greeting_target = { "pmix-greeting", run, make_seeds };
