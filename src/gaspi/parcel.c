#include "gaspi/parcel.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

static struct parcel *made, *spare;

struct parcel *parcel_peek(void)
{
	struct parcel *parcel;

	if (spare)
		return spare;
	/* Not cleared, so that only the pages in use take memory. */
	parcel = must_realloc(NULL, sizeof(*parcel));
	parcel->region = NULL;
	if (provider.info->domain_attr->mr_mode & FI_MR_LOCAL) {
		parcel->region =
			region_open(&parcel->envelope, MESSAGE_SIZE, false);
		if (!parcel->region) {
			free(parcel);
			return NULL;
		}
	}
	LL_PREPEND2(made, parcel, next_made);
	parcel_give_back(parcel);
	return parcel;
}

struct parcel *parcel_take(void)
{
	struct parcel *parcel = parcel_peek();

	if (parcel)
		spare = parcel->next;
	return parcel;
}

void parcel_give_back(struct parcel *parcel)
{
	LL_PREPEND(spare, parcel);
}

void parcels_close(void)
{
	struct parcel *parcel, *next;

	for (parcel = made; parcel; parcel = next) {
		next = parcel->next_made;
		region_close(parcel->region);
		free(parcel);
	}
	made = spare = NULL;
}

bool parcel_is_genuine(const struct parcel *parcel)
{
	const struct envelope *envelope = &parcel->envelope;

	return parcel->size >= sizeof(*envelope) &&
	       parcel->size <= MESSAGE_SIZE &&
	       engine_is_secret(envelope->secret) &&
	       envelope->rank < engine.size &&
	       engine_node_index(envelope->rank) < 0;
}

void parcel_hold(struct parcel **held, const struct parcel *parcel)
{
	struct parcel *copy = must_calloc(1, sizeof(*copy));

	memcpy(copy, parcel, offsetof(struct parcel, envelope) + parcel->size);
	LL_PREPEND(*held, copy);
}

struct parcel *parcel_release(struct parcel **held, uint32_t number)
{
	struct parcel *parcel;

	while (*held && (*held)->envelope.number != number)
		held = &(*held)->next;
	parcel = *held;
	if (parcel)
		*held = parcel->next;
	return parcel;
}
