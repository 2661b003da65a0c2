#ifndef BENCH_PAYLOAD_H
#define BENCH_PAYLOAD_H

#include <stddef.h>
#include <stdint.h>

/* Fills in bytes that do not compress, and that any rank can work out. */
void payload_fill(uint8_t *payload, size_t size, uint32_t rank, uint32_t round);

#endif
