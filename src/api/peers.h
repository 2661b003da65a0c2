/* A rank's listener, and its connections to the ranks of its step. */
#ifndef WIREUP_API_PEERS_H
#define WIREUP_API_PEERS_H

#include "api/card.h"
#include "api/fabric.h"
#include "api/step.h"
#include "wireup.h"

struct peers;

/* Starts to listen, and writes how to reach us on the card. */
int peers_create(struct fabric *fabric, struct step *step, struct card *card,
		 struct peers **result);
void peers_destroy(struct peers *peers);

/* The one endpoint of a connectionless provider, otherwise NULL. */
struct fid_ep *peers_endpoint(const struct peers *peers);

/* For that endpoint: when all cards are in, and before a message is read. */
int peers_learn_senders(struct peers *peers);

/* There is no connection, none under way, and no failure. */
bool peers_need_dialing(const struct peers *peers, int rank);

/*
 * Starts a connection to each of the ranks from `lowest` up, unless there is
 * one. peers_get has the outcomes.
 */
int peers_dial(struct peers *peers, const int *ranks, size_t count, int lowest);

/* For a rank that was dialed: 0, -EAGAIN while under way, or the failure. */
int peers_get(const struct peers *peers, int rank, struct wireup_peer *result);

void peers_disconnect(struct peers *peers, int rank);

/* Handles what is in the provider's event queue. */
int peers_progress(struct peers *peers);

bool peers_have_event(const struct peers *peers);
bool peers_take_event(struct peers *peers, struct wireup_event *event);

#endif
