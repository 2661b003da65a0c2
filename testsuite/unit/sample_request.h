/* Bodies of messages as real clients send them, all with a timeout of 7 s. */
#ifndef WIREUP_SAMPLE_REQUEST_H
#define WIREUP_SAMPLE_REQUEST_H

#include "common/blob.h"

enum sample_release {
	SAMPLE_LIBPMIX_3,
	SAMPLE_LIBPMIX_6,
	SAMPLE_RELEASES,
};

/* Of ranks 0 and 2 of wireup.1.0. */
struct blob *sample_fence(enum sample_release release);
/* From rank 1 of wireup.1.0. */
struct blob *sample_get(enum sample_release release);

#endif
