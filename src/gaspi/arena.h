/*
 * All that a rank shares within its node is in one sparse, nameless file, so a
 * neighbour needs just one descriptor, and nothing is left behind. No place in
 * it is used twice: a late write to a deleted segment hits nothing.
 */
#ifndef WIREUP_GASPI_ARENA_H
#define WIREUP_GASPI_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Makes engine.doorstep, at place 0. All three set errno when they fail. */
bool arena_open(void);
/* Gives zeros. Any thread may call it. */
void *arena_take(size_t size, uint64_t *place);
/* Maps a part of any rank's arena. */
void *arena_map(int fd, uint64_t place, size_t size);

void arena_give_back(void *memory, uint64_t place, size_t size);
/* Frees the memory of a rank that has died. */
void arena_empty(int fd);
int arena_fd(void);
size_t round_to_pages(size_t size);
void arena_close(void);

#endif
