/*
 * The Unix sockets between neighbours. They have no file, so anyone can call:
 * both ends must be the same user, and the caller must know the step's secret.
 * A function that returns a descriptor returns -1 and sets errno if it fails.
 */
#ifndef WIREUP_GASPI_HELLO_H
#define WIREUP_GASPI_HELLO_H

#include "gaspi/engine.h"

struct hello {
	uint8_t secret[SECRET_SIZE];
	uint64_t rank;
	uint64_t ring_place;
};

int hello_listen(uint64_t *name);
int hello_accept(int listener);

/* Calls, and hands over our arena. Returns the connection. */
int hello_send(uint64_t name, uint64_t ring_place);
/* Returns the caller's arena. */
int hello_receive(int fd, struct hello *hello);

void hello_knock(int fd);
/* Returns false if the other end has gone. */
bool hello_take_knocks(int fd);

#endif
