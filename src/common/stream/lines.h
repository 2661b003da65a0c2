/* Turns a rank's bytes into whole lines, each after the rank's label. */
#ifndef WIREUP_STREAM_LINES_H
#define WIREUP_STREAM_LINES_H

#include "common/stream/stream.h"

enum {
	/* A line that has no end after so many bytes is broken. */
	LINE_SIZE_MAX = 1024 * 1024
};

/* Zero the rest. */
struct lines {
	uint32_t rank;
	/* Shows control characters as ^[, so that they stay text. */
	bool for_terminal;
	struct blob *unfinished;
};

/*
 * Appends to `text`; after the last fragment, also what is left. Returns how
 * many bytes are missing from it: those missed, and the rest of their lines.
 */
uint64_t lines_take(struct lines *lines, const struct fragment *fragment,
		    struct blob *text);

#endif
