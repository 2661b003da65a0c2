#include "harness.h"

#include <sodium.h>
#include <stdio.h>
#include <sys/mman.h>

#include "common/number.h"

enum {
	TESTS_MAX = 512,
	/* Only a hang takes this long, even on a loaded machine. */
	HANG_SECONDS = 120,
};

static const TTest *tests[TESTS_MAX];
static int test_count;
/* By test: its seed while it runs. Shared, so that it outlasts a crash. */
static uint32_t *running_seeds;
static uint32_t first_seed = 1, rounds = 1;
static uint64_t random_state;

void register_test(const TTest *test)
{
	if (test_count == TESTS_MAX)
		abort();
	tests[test_count++] = test;
}

void run_seeds(int test, void (*body)(void), uint32_t seeds)
{
	for (uint32_t i = 0; i < (seeds > 1 ? seeds * rounds : 1); i++) {
		random_state = running_seeds[test] = first_seed + i;
		body();
	}
	running_seeds[test] = 0;
}

void random_restart(uint64_t state)
{
	random_state = state;
}

/* SplitMix64. */
static uint64_t next_random(void)
{
	uint64_t bits = random_state += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

uint32_t random_below(uint32_t bound)
{
	return bound ? next_random() % bound : 0;
}

bool one_in(uint32_t odds)
{
	return !random_below(odds);
}

size_t random_size(size_t most)
{
	uint32_t magnitudes = 64 - __builtin_clzll(most | 1);

	return next_random() % ((most >> random_below(magnitudes)) + 1);
}

struct blob *random_blob(size_t size)
{
	struct blob *blob = blob_create();
	uint64_t seed[randombytes_SEEDBYTES / 8] = { next_random() };

	blob->data = must_realloc(NULL, size);
	blob->size = blob->capacity = size;
	randombytes_buf_deterministic(blob->data, size, (uint8_t *)seed);
	return blob;
}

struct reader take_random_piece(struct reader *bytes)
{
	size_t size = bytes->size;

	if (size && !one_in(4))
		size = 1 + random_size(size - 1);
	return reader_of(take_bytes(bytes, size), size);
}

bool same_bytes(struct reader a, struct reader b)
{
	return a.size == b.size && !memcmp(a.data, b.data, a.size);
}

/* Each file is a suite, named after it, and each test a case of its own. */
static SRunner *create_runner(void)
{
	static char names[TESTS_MAX][64];
	SRunner *runner = srunner_create(NULL);
	Suite *suite = NULL;

	for (int i = 0; i < test_count; i++) {
		TCase *test_case = tcase_create(tests[i]->name);

		if (!i || strcmp(tests[i]->file, tests[i - 1]->file)) {
			sscanf(basename(tests[i]->file), "%63[^.]", names[i]);
			suite = suite_create(names[i]);
			srunner_add_suite(runner, suite);
		}
		tcase_set_timeout(test_case, (double)HANG_SECONDS * rounds);
		tcase_add_loop_test(test_case, tests[i], i, i + 1);
		suite_add_tcase(suite, test_case);
	}
	return runner;
}

int main(void)
{
	SRunner *runner;
	bool passed;

	running_seeds =
		mmap(NULL, TESTS_MAX * sizeof(*running_seeds),
		     PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (running_seeds == MAP_FAILED || sodium_init() < 0)
		return EXIT_FAILURE;
	parse_u32(getenv("WIREUP_SEED"), &first_seed);
	parse_u32(getenv("WIREUP_ROUNDS"), &rounds);

	runner = create_runner();
	srunner_run_all(runner, CK_ENV);
	for (int i = 0; i < test_count; i++)
		if (running_seeds[i])
			printf("to repeat: CK_RUN_CASE=%s WIREUP_SEED=%u\n",
			       tests[i]->name, running_seeds[i]);
	passed = srunner_ntests_run(runner) && !srunner_ntests_failed(runner);
	srunner_free(runner);
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
