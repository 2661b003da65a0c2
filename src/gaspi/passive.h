/* Passive messages are letters, of which only so many may lie unread. */
#ifndef WIREUP_GASPI_PASSIVE_H
#define WIREUP_GASPI_PASSIVE_H

#include "gaspi/letter.h"

void passive_take_message(struct letter *letter);
void passive_take_credit(struct letter *letter);
/* For what else can end their wait. */
void passive_wake_receivers(void);
void passive_close(void);

#endif
