/* The life of a segment, as the program drives it. */
#ifndef WIREUP_GASPI_SEGMENT_CALLS_H
#define WIREUP_GASPI_SEGMENT_CALLS_H

/* Frees those that are left. No op may be under way. */
void segments_close(void);

#endif
