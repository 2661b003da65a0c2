#include "net/connections.h"

#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

struct connection {
	struct connection *next;
	struct assembly assembly;
	bool is_fateful;
	/* For the log. */
	uint32_t node;
};

/* A step that this one has been connected to. */
struct partner {
	uint32_t step;
	/* The connections that no rank has undone. */
	uint32_t count;
	UT_hash_handle hh;
};

struct connections {
	struct office *office;
	const struct office_setup *setup;
	struct connection *open;
	struct partner *partners;
};

static struct partner *find_partner(const struct connections *all,
				    uint32_t step)
{
	struct partner *partner;

	HASH_FIND(hh, all->partners, &step, sizeof(step), partner);
	return partner;
}

static void count(struct connections *all, const struct assembly *assembly,
		  int change)
{
	for (uint32_t i = 0; i < assembly->count; i++) {
		uint32_t step = assembly->delegations[i].step;
		struct partner *partner = find_partner(all, step);

		if (!partner) {
			partner = must_calloc(1, sizeof(*partner));
			partner->step = step;
			HASH_ADD(hh, all->partners, step, sizeof(step),
				 partner);
		}
		partner->count += change;
	}
}

static void drop(struct connections *all, struct connection *connection)
{
	LL_DELETE(all->open, connection);
	assembly_clear(&connection->assembly);
	free(connection);
}

static void part(struct connections *all, const struct assembly *assembly)
{
	struct connection *connection;

	LL_FOREACH(all->open, connection) {
		if (assembly_has_same_members(&connection->assembly,
					      assembly)) {
			count(all, assembly, -1);
			drop(all, connection);
			return;
		}
	}
}

void connections_change(struct connections *all, const struct blob *assembly,
			enum assembly_effect effect, uint32_t node)
{
	struct reader encoded = blob_reader(assembly);
	struct assembly members = assembly_decode(&encoded);
	struct connection *connection;

	if (effect != EFFECT_CONNECTS && effect != EFFECT_BINDS) {
		if (effect == EFFECT_PARTS)
			part(all, &members);
		assembly_clear(&members);
		return;
	}
	connection = must_calloc(1, sizeof(*connection));
	*connection = (struct connection){ .assembly = members,
					   .is_fateful = effect == EFFECT_BINDS,
					   .node = node };
	LL_PREPEND(all->open, connection);
	count(all, &members, 1);
}

bool connections_lead_to(const struct connections *all, uint32_t step)
{
	const struct partner *partner = find_partner(all, step);

	return partner && partner->count;
}

bool connections_have_parted(const struct connections *all, uint32_t step)
{
	const struct partner *partner = find_partner(all, step);

	return partner && !partner->count;
}

static void on_gone(void *owner, struct party party, const struct report *why)
{
	struct connections *all = owner;
	struct connection *connection, *next;
	struct report failure;

	if (party.node != NODE_HUB)
		return;
	failure = report_make(
		REPORT_FATAL, why->exit_code,
		"this step is connected to step %u of its job, which has failed: %s",
		party.step, why->text);
	LL_FOREACH_SAFE(all->open, connection, next) {
		if (!assembly_find(&connection->assembly, party.step))
			continue;
		if (connection->is_fateful && why->kind == REPORT_FATAL)
			all->setup->report(all->setup->owner, connection->node,
					   &failure);
		drop(all, connection);
	}
}

static void drop_all(void *owner)
{
	struct connections *all = owner;

	while (all->open)
		drop(all, all->open);
}

static void on_letter(void *owner, const struct letter *letter)
{
	struct connections *all = owner;
	struct report why;

	if (letter->type != LETTER_FAILURE ||
	    !report_decode(letter->body, &why))
		return;
	if (letter->from.step != all->setup->step) {
		on_gone(all, letter->from, &why);
		return;
	}
	for (struct partner *each = all->partners; each; each = each->hh.next)
		if (each->count && each->step != all->setup->step)
			office_send(all->office,
				    (struct party){ each->step, NODE_HUB },
				    LETTER_FAILURE, report_encode(&why));
	drop_all(all);
}

static void destroy(void *owner)
{
	struct connections *all = owner;
	struct partner *partner = all->partners;

	drop_all(all);
	HASH_CLEAR(hh, all->partners);
	while (partner) {
		struct partner *next = partner->hh.next;

		free(partner);
		partner = next;
	}
	free(all);
}

struct connections *connections_open(struct office *office)
{
	struct connections *all = must_calloc(1, sizeof(*all));

	all->office = office;
	all->setup = office_setup(office);
	office_add_service(office, &(struct hub_service){ .owner = all,
							  .letter = on_letter,
							  .gone = on_gone,
							  .finishing = drop_all,
							  .destroy = destroy });
	return all;
}
