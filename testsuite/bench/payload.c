#include "payload.h"

#include <string.h>

/* SplitMix64. */
static uint64_t next_random(uint64_t *state)
{
	uint64_t z = *state += 0x9e3779b97f4a7c15;

	z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
	z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
	return z ^ (z >> 31);
}

void payload_fill(uint8_t *payload, size_t size, uint32_t rank, uint32_t round)
{
	uint64_t state = (uint64_t)round << 32 | rank, word;

	for (; size >= sizeof(word); size -= sizeof(word)) {
		word = next_random(&state);
		memcpy(payload, &word, sizeof(word));
		payload += sizeof(word);
	}
	word = next_random(&state);
	memcpy(payload, &word, size);
}
