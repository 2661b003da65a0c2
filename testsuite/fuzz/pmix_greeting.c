/* The first bytes on the server's PMIx port. */
#include "../unit/sample_greeting.h"
#include "server/pmix/release.h"
#include "target.h"

static void run(struct reader input)
{
	uint32_t rank;
	size_t size;
	enum greeting_result result =
		libpmix_read_greeting(input, "wireup.7.3", &rank, &size);

	if (result != GREETING_FOREIGN)
		assert(size <= GREETING_MAX &&
		       (size > input.size) == (result == GREETING_PARTIAL));
}

static void make_seeds(void)
{
	save_seed(sample_greeting("wireup.7.3", 5, 0, 8));
}

const struct target pmix_greeting_target = { "pmix-greeting", run, make_seeds };
