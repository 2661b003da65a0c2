/* Joins the hub to its office, the office's services, and other steps' hubs. */
#include "net/crier.h"
#include "net/directory.h"
#include "net/gatherings.h"
#include "net/hub_state.h"
#include "net/logbook.h"
#include "net/siblings.h"
#include "net/viewers.h"

enum {
	SIBLING_SILENCE_MS = 60 * 1000
};

static void send_to_node(void *owner, const struct letter *letter)
{
	struct hub *hub = owner;
	struct member *member = &hub->members[letter->to.node];

	member_want(member);
	if (!member->link && !member->held)
		member->held = link_create(
			&(struct link_setup){ .loop = hub->setup.loop });
	letter_send(letter, member->link ? member->link : member->held);
}

static void send_to_step(void *owner, const struct letter *letter)
{
	siblings_send(((struct hub *)owner)->siblings, letter);
}

static void survey(void *owner)
{
	siblings_survey(((struct hub *)owner)->siblings);
}

static void hear(void *owner, uint32_t node, const struct report *report)
{
	hub_hear(owner, node, report);
}

static int invite(void *owner, const struct blob *order)
{
	const struct hub_setup *setup = &((struct hub *)owner)->setup;

	return setup->invite ? setup->invite(setup->owner, order) : -1;
}

static void on_draining(void *owner)
{
	struct hub *hub = owner;

	if (hub->unsettled && timer_is_running(&hub->finish))
		loop_after(hub->setup.loop, &hub->finish, FINISH_WAIT_MS);
}

static struct report word_farewell(const struct hub *hub)
{
	if (hub_verdict(hub))
		return report_make(REPORT_FATAL, hub_verdict(hub)->exit_code,
				   "%s", hub_verdict(hub)->text);
	if (hub->bad_exit.exit_code && !hub_has_survived(hub))
		return hub->bad_exit;
	return report_make(REPORT_NOTICE, 1, "step %u.%u has ended",
			   hub->setup.job_id, hub->setup.step_id);
}

static void on_all_done(void *owner)
{
	struct hub *hub = owner;

	loop_cancel(hub->setup.loop, &hub->last_wait);
	hub->setup.finished(hub->setup.owner);
}

void hub_open_services(struct hub *hub)
{
	const struct hub_setup *setup = &hub->setup;

	hub->last_wait = (struct timer){ .expired = on_all_done, .owner = hub };
	hub->office = office_create(&(struct office_setup){
		.loop = setup->loop,
		.step = setup->step_id,
		.node_count = setup->node_count,
		.owner = hub,
		.to_node = send_to_node,
		.to_step = send_to_step,
		.survey = survey,
		.encode_layout = hub_encode_layout,
		.report = hear,
	});
	hub->siblings = siblings_create(&(struct siblings_setup){
		.loop = setup->loop,
		.job = setup->job_id,
		.step = setup->step_id,
		.office = hub->office,
		.silence_limit_ms = SIBLING_SILENCE_MS,
		.owner = hub,
		.invite = invite,
		.tell_user = hub_tell_user,
		.left = on_all_done,
	});
	directory_open(hub->office);
	hub->connections = connections_open(hub->office);
	gatherings_open(hub->office, hub->connections);
	hub->crier = crier_open(hub->office, hub->connections);
	logbook_open(hub->office);
	hub->viewers = viewers_open(&(struct viewers_setup){
		.office = hub->office,
		.owner = hub,
		.link_of = hub_link_of,
		.draining = on_draining,
	});
}

void hub_finish_services(struct hub *hub)
{
	struct report farewell;

	office_finish(hub->office);
	farewell = word_farewell(hub);
	if (siblings_leave(hub->siblings, &farewell))
		loop_after(hub->setup.loop, &hub->last_wait, FINISH_WAIT_MS);
	else
		on_all_done(hub);
}

void hub_close_services(struct hub *hub)
{
	office_destroy(hub->office);
	siblings_destroy(hub->siblings);
	loop_cancel(hub->setup.loop, &hub->last_wait);
}

void hub_add_service(struct hub *hub, const struct hub_service *service)
{
	office_add_service(hub->office, service);
}

void hub_send(struct hub *hub, struct party to, enum letter_type type,
	      struct blob *body)
{
	office_send(hub->office, to, type, body);
}

void hub_adopt_link(struct hub *hub, int fd)
{
	siblings_adopt(hub->siblings, fd);
}

bool hub_has_parted(const struct hub *hub, uint32_t step)
{
	return connections_have_parted(hub->connections, step);
}

bool hub_has_survived(const struct hub *hub)
{
	return crier_has_survived(hub->crier);
}
