#include "sample_steps.h"

#include <stdlib.h>
#include <utlist.h>

#include "net/directory.h"
#include "net/gatherings.h"
#include "server/gather.h"

struct queued {
	struct queued *prev, *next;
	enum frame_type type;
	struct blob *payload;
};

static void enqueue(void *owner, enum frame_type type, struct slice payload)
{
	struct frame_queue *queue = owner;
	struct queued *frame = must_calloc(1, sizeof(*frame));

	frame->type = type;
	frame->payload = blob_create();
	if (payload.size)
		blob_put(frame->payload, payload.blob->data + payload.offset,
			 payload.size);
	DL_APPEND(queue->frames, frame);
}

static struct queued dequeue(struct frame_queue *queue)
{
	struct queued *first = queue->frames;
	struct queued copy = *first;

	DL_DELETE(queue->frames, first);
	free(first);
	return copy;
}

static void clear(struct frame_queue *queue)
{
	while (queue->frames)
		blob_drop(dequeue(queue).payload);
	blob_drop(queue->arriving);
}

static void from_server(void *owner, enum frame_type type, uint32_t node,
			struct slice payload)
{
	if (frame_is_for_services(type))
		enqueue(&((struct sample_node *)owner)->up, type, payload);
}

static void to_node(void *owner, const struct letter *letter)
{
	struct sample_step *step = owner;

	letter_cut(letter, enqueue, &step->nodes[letter->to.node].down);
}

static void meet(struct sample_step *step, uint32_t other)
{
	if (step->has_met[other])
		return;
	step->has_met[other] = true;
	office_meet(step->office, other);
}

void sample_steps_introduce(struct sample_step *a, struct sample_step *b)
{
	meet(a, b->id);
	meet(b, a->id);
}

static void to_step(void *owner, const struct letter *letter)
{
	struct sample_step *step = owner;
	struct report none = report_make(REPORT_NOTICE, 1, "no such step");
	uint32_t id = letter->to.step;
	struct sample_step *other;

	if (step->farewell.exit_code)
		return;
	if (id >= SAMPLE_STEPS) {
		office_lose(step->office, (struct party){ id, NODE_HUB },
			    &none);
		return;
	}
	other = &step->job->steps[id];
	if (!other->farewell.exit_code) {
		sample_steps_introduce(step, other);
		letter_cut(letter, enqueue, &step->to_step[id]);
	} else if (!other->to_step[step->id].frames) {
		office_lose(step->office, (struct party){ id, NODE_HUB },
			    &other->farewell);
	}
}

/* It ends when a step's queue to itself is looked at. */
static void survey(void *owner)
{
	struct sample_step *step = owner;

	step->surveys++;
	enqueue(&step->to_step[step->id], FRAME_HELLO, (struct slice){ 0 });
}

static void end_survey(struct sample_step *step)
{
	for (uint32_t id = 0; id < SAMPLE_STEPS; id++)
		if (id != step->id && !step->job->steps[id].farewell.exit_code)
			sample_steps_introduce(step, &step->job->steps[id]);
	office_surveyed(step->office);
}

static void encode_layout(void *owner, struct blob *blob)
{
	const struct sample_step *step = owner;

	layout_encode_counts(blob, SAMPLE_NODES, SAMPLE_NODES);
	for (uint32_t node = 0; node < SAMPLE_NODES; node++)
		layout_encode_node(blob, step->nodes[node].server->own);
}

static void hear(void *owner, uint32_t node, const struct report *report)
{
	((struct sample_step *)owner)->heard = *report;
}

static void open_step(struct sample_step *step, struct loop *loop)
{
	for (uint32_t i = 0; i < SAMPLE_NODES; i++) {
		struct sample_node *node = &step->nodes[i];

		node->sample = sample_job_block(SAMPLE_NODES, 1, i);
		node->sample.job.step_id = step->id;
		node->server = server_create(&node->sample.job, loop,
					     from_server, node);
		gathers_open(node->server);
		roster_init(node->server->roster, 0, PROTOCOL_PMIX);
	}
	step->office = office_create(&(struct office_setup){
		.loop = loop,
		.step = step->id,
		.node_count = SAMPLE_NODES,
		.owner = step,
		.to_node = to_node,
		.to_step = to_step,
		.survey = survey,
		.encode_layout = encode_layout,
		.report = hear,
	});
	directory_open(step->office);
	step->connections = connections_open(step->office);
	gatherings_open(step->office, step->connections);
}

void sample_steps_open(struct sample_steps *job, struct loop *loop)
{
	for (uint32_t id = 0; id < SAMPLE_STEPS; id++) {
		job->steps[id] = (struct sample_step){ .job = job, .id = id };
		open_step(&job->steps[id], loop);
	}
}

void sample_steps_close(struct sample_steps *job)
{
	for (uint32_t id = 0; id < SAMPLE_STEPS; id++) {
		struct sample_step *step = &job->steps[id];

		office_destroy(step->office);
		for (uint32_t i = 0; i < SAMPLE_NODES; i++) {
			server_destroy(step->nodes[i].server);
			sample_job_clear(&step->nodes[i].sample);
			clear(&step->nodes[i].up);
			clear(&step->nodes[i].down);
		}
		for (uint32_t i = 0; i < SAMPLE_STEPS; i++)
			clear(&step->to_step[i]);
	}
}

static void pass_to_step(struct sample_step *step, uint32_t id,
			 const struct frame *frame)
{
	struct sample_step *other = &step->job->steps[id];
	struct letter letter;

	if (other->farewell.exit_code)
		return;
	if (other == step) {
		end_survey(step);
	} else if (frame->type == FRAME_GONE) {
		office_lose(other->office, (struct party){ step->id, NODE_HUB },
			    &step->farewell);
	} else if (letter_assemble(&step->to_step[id].arriving, frame,
				   &letter)) {
		letter.from.step = step->id;
		office_take_letter(other->office, &letter);
		blob_drop(letter.storage);
	}
}

bool sample_steps_deliver(struct sample_steps *job, uint32_t queue)
{
	struct sample_step *step = &job->steps[queue % SAMPLE_STEPS];
	uint32_t place = queue / SAMPLE_STEPS, node = place / 2;
	bool is_inward = node < SAMPLE_NODES;
	struct frame_queue *from =
		!is_inward  ? &step->to_step[place - 2 * SAMPLE_NODES]
		: place % 2 ? &step->nodes[node].down
			    : &step->nodes[node].up;
	struct queued first;
	struct frame frame;

	if (!from->frames || (is_inward && step->farewell.exit_code))
		return false;
	first = dequeue(from);
	frame = (struct frame){ .type = first.type,
				.node = NODE_HUB,
				.payload = blob_reader(first.payload) };
	if (!is_inward)
		pass_to_step(step, place - 2 * SAMPLE_NODES, &frame);
	else if (place % 2)
		server_receive(step->nodes[node].server, &frame);
	else
		office_take_frame(step->office, node, &frame);
	blob_drop(first.payload);
	return true;
}

void sample_step_end(struct sample_step *step, enum report_kind kind)
{
	struct report why = report_make(kind, 1, "step %u is over", step->id);

	if (step->farewell.exit_code)
		return;
	if (kind == REPORT_FATAL)
		office_decide(step->office, &why);
	office_finish(step->office);
	step->farewell = why;
	for (uint32_t id = 0; id < SAMPLE_STEPS; id++)
		if (step->has_met[id])
			enqueue(&step->to_step[id], FRAME_GONE,
				(struct slice){ 0 });
}
