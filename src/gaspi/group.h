/* The program's groups. */
#ifndef WIREUP_GASPI_GROUP_H
#define WIREUP_GASPI_GROUP_H

#include "gaspi/collective.h"

#define GROUP_IDS 256

/* Makes GASPI_GROUP_ALL. */
void groups_open(void);
void groups_close(void);

/* Fails unless the group is committed. */
gaspi_return_t group_find_team(gaspi_group_t id, struct team **team);

#endif
