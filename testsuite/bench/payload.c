#include "payload.h"

#include <stddef.h>
#include <string.h>

/* SplitMix64. */
static uint64_t next_random(uint64_t *state)
{
	uint64_t z = *state += 0x9e3779b97f4a7c15;

	z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
	z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
	return z ^ (z >> 31);
}

void payload_fill(uint8_t payload[PAYLOAD_SIZE], uint32_t rank)
{
	uint64_t state = rank;

	for (size_t i = 0; i < PAYLOAD_SIZE; i += sizeof(uint64_t)) {
		uint64_t word = next_random(&state);

		memcpy(payload + i, &word, sizeof(word));
	}
}
