#ifndef BENCH_PAYLOAD_H
#define BENCH_PAYLOAD_H

#include <stdint.h>

#define PAYLOAD_SIZE 256

/* Fills in bytes that do not compress, and that any rank can work out. */
void payload_fill(uint8_t payload[PAYLOAD_SIZE], uint32_t rank);

#endif
