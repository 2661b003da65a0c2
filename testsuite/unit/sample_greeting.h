#ifndef WIREUP_UNIT_SAMPLE_GREETING_H
#define WIREUP_UNIT_SAMPLE_GREETING_H

#include "common/blob.h"

/* A libpmix peer's first bytes. A plain client is of kind 0. */
struct blob *sample_greeting(const char *nspace, uint32_t rank, uint8_t kind,
			     uint32_t credential_size);

#endif
