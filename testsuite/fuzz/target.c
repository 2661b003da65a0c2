#include "target.h"

#include <err.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct target *const targets[] = {
	&frames_target, &gaspi_target,	       &handshake_target,
	&job_target,	&letters_target,       &pmi1_target,
	&pmi2_target,	&pmix_greeting_target, &pmix_request_target,
	&stream_target, &spawn_target,
};
static const struct target *target;
static const char *seed_folder;

uint8_t take_u8(struct reader *input)
{
	const uint8_t *byte = take_bytes(input, 1);

	return byte ? *byte : 0;
}

void put_u8(struct blob *blob, uint8_t value)
{
	blob_put(blob, &value, 1);
}

struct blob *take_copy(struct reader *input, size_t size)
{
	size = MIN(size, input->size);
	return blob_from(take_bytes(input, size), size);
}

void save_seed(struct blob *seed)
{
	static int count;
	char *path = must_format("%s/seed-%d", seed_folder, count++);
	FILE *file = fopen(path, "w");

	if (!file || fwrite(seed->data, seed->size, 1, file) != 1 ||
	    fclose(file))
		err(EXIT_FAILURE, "cannot write %s", path);
	free(path);
	blob_drop(seed);
}

/* So that an input does the same each time. */
static void fill_with_constant(void *const bytes, const size_t size)
{
	memset(bytes, 'n', size);
}

/* Without WIREUP_FUZZ, lists the targets. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static randombytes_implementation constant = {
		.buf = fill_with_constant
	};
	const char *name = getenv("WIREUP_FUZZ");

	for (size_t i = 0; i < COUNT_OF(targets); i++) {
		if (!name)
			puts(targets[i]->name);
		else if (!strcmp(name, targets[i]->name))
			target = targets[i];
	}
	if (!name)
		exit(EXIT_SUCCESS);
	if (!target)
		errx(EXIT_FAILURE, "there is no target '%s'", name);
	randombytes_set_implementation(&constant);
	if (sodium_init() < 0)
		errx(EXIT_FAILURE, "cannot start libsodium");
	seed_folder = getenv("WIREUP_FUZZ_SEEDS");
	if (seed_folder)
		target->make_seeds();
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	target->run(reader_of(data, size));
	return 0;
}
