/* Which MPI a program has, and how it will reach its launcher. */
#ifndef WIREUP_PROTOCOL_H
#define WIREUP_PROTOCOL_H

#include "doctor/host.h"
#include "doctor/libraries.h"

/* Adds its findings on the program, whose libraries have all been found. */
void predict_protocol(struct host *host, struct libraries *libraries);

#endif
