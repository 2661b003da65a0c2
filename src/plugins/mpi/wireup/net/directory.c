#include "net/directory.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>
#include <utlist.h>

#include "net/registry.h"

enum {
	/*
	 * A parent and its child know each other, and exchange names sooner
	 * than this: a spawn then costs Slurm no listing of the job's steps.
	 */
	SURVEY_DELAY_MS = 1000,
	PORTS_KEPT = 64,
};

struct awaited {
	struct awaited *next;
	uint32_t step;
};

/* A lookup, or a publisher's search for a duplicate. */
struct inquiry {
	uint32_t id;
	uint32_t node, request;
	struct blob *storage;
	struct search search;
	/* Publishing a name that may have duplicates, it only awaits a survey.
	 */
	bool asks_nobody;
	/* The hubs whose first reply has not come. */
	struct awaited *awaited;
	/* The hub whose offer it has taken, if `has_taken`. */
	bool has_taken;
	uint32_t giver;
	UT_hash_handle hh;
};

/* A text that a lookup has found in another step: perhaps an MPI port. */
struct port {
	char *text;
	uint32_t step;
};

struct directory {
	struct office *office;
	uint32_t step;
	struct registry *registry;
	struct inquiry *inquiries;
	uint32_t next_id;
	/* The latest. */
	struct port ports[PORTS_KEPT];
	uint32_t next_port;
	/* Once is enough: a step that comes later does the same. */
	bool surveying, surveyed;
	struct timer survey_delay;
};

static bool leaves_step(const struct label *label)
{
	return label->range == RANGE_JOB || label->range == RANGE_HOST;
}

static bool knows_a_step(const struct directory *directory)
{
	uint32_t count;

	office_acquaintances(directory->office, &count);
	return count;
}

static void survey(struct directory *directory)
{
	if (!directory->surveying && !directory->surveyed)
		office_survey(directory->office);
	directory->surveying = true;
}

static void survey_soon(struct directory *directory)
{
	if (!knows_a_step(directory))
		survey(directory);
	else if (!directory->surveyed &&
		 !timer_is_running(&directory->survey_delay))
		loop_after(office_setup(directory->office)->loop,
			   &directory->survey_delay, SURVEY_DELAY_MS);
}

static void on_survey_delay(void *owner)
{
	struct directory *directory = owner;

	if (directory->inquiries || registry_has_unread(directory->registry))
		survey(directory);
}

/* Takes NULL for no name. */
static void answer(const struct directory *directory, uint32_t node,
		   uint32_t request, enum name_result result,
		   const struct name *name)
{
	struct blob *body = blob_create();

	blob_put_u32(body, request);
	blob_put_u32(body, result);
	if (name)
		name_encode(name, body);
	office_send(directory->office, (struct party){ directory->step, node },
		    LETTER_NAME_RESULT, body);
}

static bool concerns(const struct directory *directory,
		     const struct inquiry *inquiry, uint32_t step)
{
	if (step == directory->step)
		return inquiry->search.kind != SEARCH_RIVAL;
	return leaves_step(&inquiry->search.label) && !inquiry->asks_nobody;
}

static void ask(struct directory *directory, struct inquiry *inquiry,
		uint32_t step)
{
	struct awaited *awaited = must_calloc(1, sizeof(*awaited));
	struct blob *want = blob_create();

	awaited->step = step;
	LL_PREPEND(inquiry->awaited, awaited);
	blob_put_u32(want, inquiry->id);
	search_encode(&inquiry->search, want);
	office_send(directory->office, (struct party){ step, NODE_HUB },
		    LETTER_WANT, want);
}

static void release(struct directory *directory, struct inquiry *inquiry,
		    uint32_t step)
{
	struct blob *unwant = blob_create();

	blob_put_u32(unwant, inquiry->id);
	blob_put_u32(unwant, inquiry->has_taken && inquiry->giver == step);
	blob_put_string(unwant, inquiry->search.label.key);
	office_send(directory->office, (struct party){ step, NODE_HUB },
		    LETTER_UNWANT, unwant);
}

static void for_each_hub(struct directory *directory, struct inquiry *inquiry,
			 void (*act)(struct directory *directory,
				     struct inquiry *inquiry, uint32_t step))
{
	uint32_t count;
	const uint32_t *steps = office_acquaintances(directory->office, &count);

	if (concerns(directory, inquiry, directory->step))
		act(directory, inquiry, directory->step);
	for (uint32_t i = 0; i < count; i++)
		if (concerns(directory, inquiry, steps[i]))
			act(directory, inquiry, steps[i]);
}

static void stop_awaiting(struct inquiry *inquiry, uint32_t step)
{
	struct awaited *awaited;

	LL_SEARCH_SCALAR(inquiry->awaited, awaited, step, step);
	if (awaited)
		LL_DELETE(inquiry->awaited, awaited);
	free(awaited);
}

static void drop_inquiry(struct directory *directory, struct inquiry *inquiry)
{
	/* NOLINTNEXTLINE(*.Malloc): the table goes only with its last entry */
	HASH_DEL(directory->inquiries, inquiry);
	while (inquiry->awaited)
		stop_awaiting(inquiry, inquiry->awaited->step);
	blob_drop(inquiry->storage);
	free(inquiry);
}

static void keep_port(struct directory *directory, const struct name *name)
{
	struct port *port;

	if (!name->is_text || name->life == LIFE_ONE_READ ||
	    name->value.size > NAME_KEY_MAX ||
	    name->label.step == directory->step)
		return;
	port = &directory->ports[directory->next_port++ % PORTS_KEPT];
	free(port->text);
	*port = (struct port){ must_strdup((const char *)name->value.data),
			       name->label.step };
}

/*
 * Open MPI's MPI_Comm_connect waits for the key "PORT:accept", and for ten
 * minutes, although the port's step has gone.
 */
static bool is_forlorn(const struct directory *directory,
		       const struct search *search)
{
	size_t length = key_port_length(search->label.key, ":accept");

	if (search->kind != SEARCH_WAITING || !length)
		return false;
	for (uint32_t age = 1; age <= PORTS_KEPT; age++) {
		const struct port *port =
			&directory->ports[(directory->next_port - age) %
					  PORTS_KEPT];

		if (port->text && strlen(port->text) == length &&
		    !memcmp(port->text, search->label.key, length))
			return !office_is_acquainted(directory->office,
						     port->step);
	}
	return false;
}

/* Takes NULL if no name was found. */
static void conclude(struct directory *directory, struct inquiry *inquiry,
		     const struct name *found)
{
	const struct label *label = &inquiry->search.label;
	enum name_result result = found ? NAME_OK : NAME_NOT_FOUND;

	inquiry->has_taken = found;
	if (inquiry->search.kind == SEARCH_RIVAL) {
		if (found)
			registry_remove(directory->registry, label->rank,
					label->key);
		result = found ? NAME_DUPLICATE : NAME_OK;
		found = NULL;
	} else if (found) {
		keep_port(directory, found);
		registry_note_read(directory->registry, label->rank, found);
	} else if (is_forlorn(directory, &inquiry->search)) {
		result = NAME_FORLORN;
	}
	for_each_hub(directory, inquiry, release);
	answer(directory, inquiry->node, inquiry->request, result, found);
	drop_inquiry(directory, inquiry);
}

static void review(struct directory *directory, struct inquiry *inquiry)
{
	bool waits = inquiry->search.kind == SEARCH_WAITING;
	bool knows_all =
		directory->surveyed || !leaves_step(&inquiry->search.label);

	if (inquiry->awaited)
		return;
	if ((knows_all && !waits) || is_forlorn(directory, &inquiry->search))
		conclude(directory, inquiry, NULL);
	else if (!knows_all && waits)
		survey_soon(directory);
	else if (!knows_all)
		survey(directory);
}

static void inquire(struct directory *directory, const struct letter *letter,
		    struct inquiry model)
{
	struct inquiry *inquiry = must_calloc(1, sizeof(*inquiry));

	*inquiry = model;
	inquiry->id = directory->next_id++;
	inquiry->node = letter->from.node;
	inquiry->storage = blob_hold(letter->storage);
	HASH_ADD(hh, directory->inquiries, id, sizeof(inquiry->id), inquiry);
	for_each_hub(directory, inquiry, ask);
	review(directory, inquiry);
}

/* The name is held first, so of two that clash at once neither stays. */
static void publish(struct directory *directory, const struct letter *letter,
		    uint32_t request, const struct name *name)
{
	enum name_result result = registry_add(directory->registry, name);
	bool once = name->life == LIFE_ONE_READ;

	if (result == NAME_OK && leaves_step(&name->label)) {
		if (!once || !knows_a_step(directory)) {
			inquire(directory, letter,
				(struct inquiry){
					.request = request,
					.search = { name->label, SEARCH_RIVAL },
					.asks_nobody = once });
			return;
		}
		survey_soon(directory);
	}
	answer(directory, letter->from.node, request, result, NULL);
}

static void take_offer(struct directory *directory, const struct letter *letter)
{
	struct reader body = letter->body;
	uint32_t id = take_u32(&body);
	struct inquiry *inquiry;
	struct name name;

	HASH_FIND(hh, directory->inquiries, &id, sizeof(id), inquiry);
	if (!inquiry)
		return;
	stop_awaiting(inquiry, letter->from.step);
	inquiry->giver = letter->from.step;
	name = name_decode(&body);
	if (body.failed)
		review(directory, inquiry);
	else
		conclude(directory, inquiry, &name);
}

static void call_off(struct directory *directory, uint32_t node,
		     uint32_t request)
{
	struct inquiry *inquiry, *next;

	HASH_ITER(hh, directory->inquiries, inquiry, next)
		if (inquiry->node == node && inquiry->request == request)
			conclude(directory, inquiry, NULL);
}

static void take_request(struct directory *directory,
			 const struct letter *letter)
{
	struct reader body = letter->body;
	uint32_t node = letter->from.node;
	uint32_t id = take_u32(&body);

	if (letter->type == LETTER_PUBLISH) {
		struct name name = name_decode(&body);

		if (!body.failed)
			publish(directory, letter, id, &name);
	} else if (letter->type == LETTER_LOOKUP) {
		struct search search = search_decode(&body);

		if (!body.failed && search.kind != SEARCH_RIVAL)
			inquire(directory, letter,
				(struct inquiry){ .request = id,
						  .search = search });
	} else if (letter->type == LETTER_UNPUBLISH) {
		uint32_t rank = take_u32(&body);
		const char *key = take_string(&body);

		if (!body.failed)
			answer(directory, node, id,
			       registry_remove(directory->registry, rank, key),
			       NULL);
	} else if (letter->type == LETTER_CALL_OFF) {
		call_off(directory, node, id);
	} else if (letter->type == LETTER_RANK_LEFT) {
		registry_orphan(directory->registry, id);
	}
}

static void on_letter(void *owner, const struct letter *letter)
{
	struct directory *directory = owner;

	if (letter->from.node != NODE_HUB) {
		if (letter->from.step == directory->step)
			take_request(directory, letter);
	} else if (letter->type == LETTER_OFFER) {
		take_offer(directory, letter);
	}
}

static void on_gone(void *owner, struct party party, const struct report *why)
{
	struct directory *directory = owner;
	struct inquiry *inquiry, *next;

	HASH_ITER(hh, directory->inquiries, inquiry, next) {
		if (party.node == NODE_HUB) {
			stop_awaiting(inquiry, party.step);
			review(directory, inquiry);
		} else if (party.step == directory->step &&
			   party.node == inquiry->node) {
			conclude(directory, inquiry, NULL);
		}
	}
}

static void on_met(void *owner, uint32_t step)
{
	struct directory *directory = owner;

	for (struct inquiry *each = directory->inquiries; each;
	     each = each->hh.next)
		if (concerns(directory, each, step))
			ask(directory, each, step);
}

static void on_surveyed(void *owner)
{
	struct directory *directory = owner;
	struct inquiry *inquiry, *next;

	directory->surveyed = true;
	HASH_ITER(hh, directory->inquiries, inquiry, next)
		review(directory, inquiry);
}

static void destroy(void *owner)
{
	struct directory *directory = owner;
	struct inquiry *inquiry, *next;

	HASH_ITER(hh, directory->inquiries, inquiry, next)
		drop_inquiry(directory, inquiry);
	for (int i = 0; i < PORTS_KEPT; i++)
		free(directory->ports[i].text);
	loop_cancel(office_setup(directory->office)->loop,
		    &directory->survey_delay);
	free(directory);
}

void directory_open(struct office *office)
{
	struct directory *directory = must_calloc(1, sizeof(*directory));

	directory->office = office;
	directory->step = office_setup(office)->step;
	directory->registry = registry_open(office);
	directory->survey_delay = (struct timer){ .expired = on_survey_delay,
						  .owner = directory };
	office_add_service(office,
			   &(struct hub_service){ .owner = directory,
						  .letter = on_letter,
						  .gone = on_gone,
						  .met = on_met,
						  .surveyed = on_surveyed,
						  .destroy = destroy });
}
