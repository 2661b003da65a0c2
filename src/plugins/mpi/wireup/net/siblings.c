#include "net/siblings.h"

#include <netinet/tcp.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>
#include <utlist.h>

#include "net/dialer.h"
#include "net/ports.h"
#include "net/survey.h"

enum {
	CALL_PATIENCE_MS = 3500,
	/* From a letter to the ping that follows it. */
	PING_DELAY_MS = 1000,
	KEEP_ALIVE_PROBES = 3,
};

/* Two hubs that invite each other at once have two; each sends on its first. */
struct line {
	struct line *prev, *next;
	struct siblings *siblings;
	/* NULL until the other hub has said which step it is. */
	struct sibling *sibling;
	struct identity guest;
	struct dialer *dialer;
	struct link *link;
	struct blob *arriving;
	bool pinged;
	struct timer ping, removal;
};

struct sibling {
	uint32_t step;
	struct line *sending;
	uint32_t line_count;
	/* While it is unmet: letters, in a link that is never up. */
	struct link *held;
	/* Whether a survey has begun since it was first written to. */
	bool sought;
	/* Set by its last frame, or by the loss of its last line. */
	struct report *farewell;
	UT_hash_handle hh;
};

struct siblings {
	struct siblings_setup setup;
	struct identity host;
	struct line *lines;
	struct sibling *by_step;
	struct survey *survey;
	bool survey_again, leaving;
};

static void send_on_link(void *link, enum frame_type type, struct slice payload)
{
	link_send(link, type, NODE_HUB, payload);
}

void letter_send(const struct letter *letter, struct link *link)
{
	letter_cut(letter, send_on_link, link);
}

static struct sibling *find(const struct siblings *siblings, uint32_t step)
{
	struct sibling *sibling;

	HASH_FIND(hh, siblings->by_step, &step, sizeof(step), sibling);
	return sibling;
}

static struct sibling *find_or_add(struct siblings *siblings, uint32_t step)
{
	struct sibling *sibling = find(siblings, step);

	if (sibling)
		return sibling;
	sibling = must_calloc(1, sizeof(*sibling));
	sibling->step = step;
	HASH_ADD(hh, siblings->by_step, step, sizeof(step), sibling);
	return sibling;
}

static void forget(struct siblings *siblings, struct sibling *sibling)
{
	/* NOLINTNEXTLINE(*.Malloc): the table goes only with its last entry */
	HASH_DEL(siblings->by_step, sibling);
	link_destroy(sibling->held);
	free(sibling->farewell);
	free(sibling);
}

static void lose(const struct siblings *siblings, uint32_t step,
		 const struct report *why)
{
	office_lose(siblings->setup.office, (struct party){ step, NODE_HUB },
		    why);
}

static void keep_farewell(struct sibling *sibling, const struct report *why)
{
	if (sibling->farewell)
		return;
	sibling->farewell = must_calloc(1, sizeof(*why));
	*sibling->farewell = *why;
}

static void destroy_line(struct siblings *siblings, struct line *line)
{
	DL_DELETE(siblings->lines, line);
	loop_cancel(siblings->setup.loop, &line->ping);
	loop_cancel(siblings->setup.loop, &line->removal);
	dialer_destroy(line->dialer);
	link_destroy(line->link);
	blob_drop(line->arriving);
	free(line);
}

static void on_removal(void *owner)
{
	struct line *line = owner;
	struct siblings *siblings = line->siblings;
	struct sibling *sibling = line->sibling;

	if (sibling && sibling->sending == line)
		sibling->sending = NULL;
	destroy_line(siblings, line);
	if (sibling && !--sibling->line_count)
		lose(siblings, sibling->step, sibling->farewell);
	if (siblings->leaving && !siblings->lines)
		siblings->setup.left(siblings->setup.owner);
}

static void on_line_ended(void *owner, const char *cause)
{
	struct line *line = owner;
	const struct siblings_setup *setup = &line->siblings->setup;
	struct report why;

	if (line->sibling) {
		why = report_make(
			REPORT_FATAL, 1, "the srun of step %u.%u is lost (%s)",
			setup->job, line->sibling->step,
			cause ? cause : "it has probably been killed");
		keep_farewell(line->sibling, &why);
	}
	link_close(line->link);
	loop_after(setup->loop, &line->removal, 0);
}

static void on_ping_timer(void *owner)
{
	struct line *line = owner;
	const struct siblings_setup *setup = &line->siblings->setup;
	struct line *each;

	if (line->pinged) {
		/* Its kernel would keep a second line alive. */
		DL_FOREACH(line->siblings->lines, each)
			if (each->sibling == line->sibling)
				on_line_ended(each, "it does not answer");
		return;
	}
	line->pinged = true;
	link_send(line->link, FRAME_PING, NODE_HUB, (struct slice){ 0 });
	loop_after(setup->loop, &line->ping, setup->silence_limit_ms);
}

static void expect_life(struct line *line)
{
	if (!timer_is_running(&line->ping))
		loop_after(line->siblings->setup.loop, &line->ping,
			   PING_DELAY_MS);
}

static void on_hello(struct line *line, struct reader hello)
{
	struct siblings *siblings = line->siblings;
	uint32_t job = take_u32(&hello);
	uint32_t step = take_u32(&hello);
	struct sibling *sibling = find(siblings, step);

	if (hello.failed || job != siblings->setup.job ||
	    step == siblings->setup.step || (sibling && sibling->farewell)) {
		on_line_ended(line, NULL);
		return;
	}
	sibling = line->sibling = find_or_add(siblings, step);
	if (sibling->line_count++)
		return;
	sibling->sending = line;
	if (sibling->held) {
		link_divert(sibling->held, line->link);
		link_destroy(sibling->held);
		sibling->held = NULL;
	}
	office_meet(siblings->setup.office, step);
	if (siblings->survey)
		survey_review(siblings->survey);
}

static void take_part_of_letter(struct line *line, const struct frame *frame)
{
	struct letter letter;

	if (!letter_assemble(&line->arriving, frame, &letter))
		return;
	letter.from.step = line->sibling->step;
	office_take_letter(line->siblings->setup.office, &letter);
	blob_drop(letter.storage);
}

static void on_frame(void *owner, const struct frame *frame)
{
	struct line *line = owner;
	struct report why;

	if (!line->sibling && frame->type == FRAME_HELLO) {
		on_hello(line, frame->payload);
	} else if (!line->sibling) {
		on_line_ended(line, NULL);
	} else if (frame_is_of_letter(frame->type)) {
		take_part_of_letter(line, frame);
	} else if (frame->type == FRAME_PING) {
		link_send(line->link, FRAME_PONG, NODE_HUB,
			  (struct slice){ 0 });
	} else if (frame->type == FRAME_PONG) {
		line->pinged = false;
		loop_cancel(line->siblings->setup.loop, &line->ping);
	} else if (frame->type == FRAME_GONE &&
		   report_decode(frame->payload, &why)) {
		keep_farewell(line->sibling, &why);
	}
}

static struct line *add_line(struct siblings *siblings)
{
	struct line *line = must_calloc(1, sizeof(*line));
	struct blob *hello = blob_create();

	line->siblings = siblings;
	line->ping = (struct timer){ .expired = on_ping_timer, .owner = line };
	line->removal = (struct timer){ .expired = on_removal, .owner = line };
	line->link =
		link_create(&(struct link_setup){ .loop = siblings->setup.loop,
						  .owner = line,
						  .received = on_frame,
						  .ended = on_line_ended });
	DL_APPEND(siblings->lines, line);
	blob_put_u32(hello, siblings->setup.job);
	blob_put_u32(hello, siblings->setup.step);
	link_send_blob(line->link, FRAME_HELLO, NODE_HUB, hello);
	return line;
}

/* The kernel then notices a dead host, and wakes nobody until it does. */
static void keep_alive(int fd, uint32_t limit_ms)
{
	int on = 1, probes = KEEP_ALIVE_PROBES;
	int gap_s = (int)(limit_ms / 1000 / (KEEP_ALIVE_PROBES + 1)) + 1;

	setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &gap_s, sizeof(gap_s));
	setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &gap_s, sizeof(gap_s));
	setsockopt(fd, IPPROTO_TCP, TCP_KEEPCNT, &probes, sizeof(probes));
	setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on));
}

static void on_line_up(void *owner, int fd)
{
	struct line *line = owner;

	keep_alive(fd, line->siblings->setup.silence_limit_ms);
	link_attach(line->link, fd);
}

void siblings_adopt(struct siblings *siblings, int fd)
{
	struct line *line = add_line(siblings);

	on_line_up(line, fd);
	if (siblings->leaving)
		on_line_ended(line, NULL);
}

static bool is_known(void *owner, uint32_t step)
{
	const struct sibling *sibling = find(owner, step);

	return sibling && !sibling->held;
}

/* One invitation may come by way of several nodes. */
static bool is_calling(const struct siblings *siblings, const uint8_t *secret)
{
	const struct line *line;

	DL_FOREACH(siblings->lines, line)
		if (!memcmp(line->guest.secret, secret, SECRET_SIZE))
			return true;
	return false;
}

bool siblings_take_invitation(struct siblings *siblings, struct reader inquiry)
{
	const uint8_t *secret = take_bytes(&inquiry, SECRET_SIZE);
	struct dialer_setup call = { .loop = siblings->setup.loop,
				     .peer = NODE_HUB,
				     .patience_ms = CALL_PATIENCE_MS,
				     .linked = on_line_up,
				     .failed = on_line_ended };
	struct line *line;

	if (!take_return_address(&inquiry, &call.address) ||
	    take_u32(&inquiry) != INQUIRY_MEET)
		return false;
	if (take_u32(&inquiry) != siblings->setup.job ||
	    is_known(siblings, take_u32(&inquiry)) || inquiry.failed ||
	    siblings->leaving || is_calling(siblings, secret))
		return true;
	line = add_line(siblings);
	line->guest.node = NODE_GUEST;
	memcpy(line->guest.secret, secret, SECRET_SIZE);
	call.self = &line->guest;
	call.owner = line;
	line->dialer = dialer_create(&call);
	return true;
}

static int invite(void *owner)
{
	struct siblings *siblings = owner;
	struct blob *order = blob_from(siblings->host.secret, SECRET_SIZE);
	int fd;

	blob_put_u32(order, siblings->setup.job);
	blob_put_u32(order, siblings->setup.step);
	for (struct sibling *each = siblings->by_step; each;
	     each = each->hh.next)
		if (!each->held)
			blob_put_u32(order, each->step);
	fd = siblings->setup.invite(siblings->setup.owner, order);
	blob_drop(order);
	return fd;
}

static void warn_of_missed(const struct siblings_setup *setup,
			   const char *problem)
{
	char *text = must_format(
		"step %u.%u has not met all other steps of its job, whose names it therefore cannot see: %s",
		setup->job, setup->step, problem);

	setup->tell_user(setup->owner, text);
	free(text);
}

static void on_survey_ended(void *owner, const char *problem)
{
	struct siblings *siblings = owner;
	struct sibling *sibling, *next;

	survey_destroy(siblings->survey);
	siblings->survey = NULL;
	if (problem)
		warn_of_missed(&siblings->setup, problem);
	HASH_ITER(hh, siblings->by_step, sibling, next) {
		uint32_t step = sibling->step;
		struct report why;

		if (!sibling->held || !sibling->sought)
			continue;
		why = report_make(REPORT_NOTICE, 1,
				  "step %u.%u is not running under wireup",
				  siblings->setup.job, step);
		forget(siblings, sibling);
		lose(siblings, step, &why);
	}
	if (siblings->survey_again)
		siblings_survey(siblings);
	else
		office_surveyed(siblings->setup.office);
}

/* One that is under way may have listed the steps too early. */
void siblings_survey(struct siblings *siblings)
{
	siblings->survey_again = siblings->survey;
	if (siblings->survey || siblings->leaving)
		return;
	for (struct sibling *each = siblings->by_step; each;
	     each = each->hh.next)
		each->sought = true;
	siblings->survey = survey_start(
		&(struct survey_setup){ .loop = siblings->setup.loop,
					.owner = siblings,
					.invite = invite,
					.is_known = is_known,
					.ended = on_survey_ended });
}

void siblings_send(struct siblings *siblings, const struct letter *letter)
{
	struct sibling *sibling = find_or_add(siblings, letter->to.step);

	if (sibling->sending) {
		letter_send(letter, sibling->sending->link);
		expect_life(sibling->sending);
	} else if (!sibling->farewell) {
		if (!sibling->held) {
			sibling->held = link_create(&(struct link_setup){
				.loop = siblings->setup.loop });
			siblings_survey(siblings);
		}
		letter_send(letter, sibling->held);
	} else if (!sibling->line_count) {
		lose(siblings, sibling->step, sibling->farewell);
	}
}

bool siblings_leave(struct siblings *siblings, const struct report *why)
{
	struct line *line;

	siblings->leaving = true;
	survey_destroy(siblings->survey);
	siblings->survey = NULL;
	DL_FOREACH(siblings->lines, line) {
		link_send_report(line->link, FRAME_GONE, NODE_HUB, why);
		link_finish(line->link);
	}
	return siblings->lines;
}

const struct identity *siblings_identity(const struct siblings *siblings)
{
	return &siblings->host;
}

struct siblings *siblings_create(const struct siblings_setup *setup)
{
	struct siblings *siblings = must_calloc(1, sizeof(*siblings));

	siblings->setup = *setup;
	siblings->host.node = NODE_HUB;
	randombytes_buf(siblings->host.secret, SECRET_SIZE);
	return siblings;
}

void siblings_destroy(struct siblings *siblings)
{
	struct sibling *sibling, *next;

	survey_destroy(siblings->survey);
	while (siblings->lines)
		destroy_line(siblings, siblings->lines);
	HASH_ITER(hh, siblings->by_step, sibling, next)
		forget(siblings, sibling);
	free(siblings);
}
