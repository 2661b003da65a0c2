/* What one fuzzer offers. They share a program: WIREUP_FUZZ picks one. */
#ifndef WIREUP_FUZZ_TARGET_H
#define WIREUP_FUZZ_TARGET_H

#include <assert.h>

#include "common/blob.h"

struct target {
	const char *name;
	void (*run)(struct reader input);
	/* Calls save_seed() with valid inputs, in today's formats. */
	void (*make_seeds)(void);
};

extern const struct target frames_target, gaspi_target, handshake_target,
	job_target, letters_target, pmi1_target, pmi2_target,
	pmix_greeting_target, pmix_request_target, spawn_target, stream_target;

/* Takes over the blob. */
void save_seed(struct blob *seed);

/* 0 once the input is used up. */
uint8_t take_u8(struct reader *input);
void put_u8(struct blob *blob, uint8_t value);
/* A copy of up to `size` bytes, past whose end ASan sees any read. */
struct blob *take_copy(struct reader *input, size_t size);

#endif
