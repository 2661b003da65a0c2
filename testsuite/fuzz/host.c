#include "host.h"

#include <assert.h>

void put_frame(struct blob *stream, enum frame_type type, uint32_t node,
	       struct reader payload)
{
	uint8_t header[FRAME_HEADER_SIZE];

	frame_write_header(header, type, node, payload.size);
	blob_put(stream, header, sizeof(header));
	blob_put(stream, payload.data, payload.size);
}

static void on_frame(void *owner, enum frame_type type, uint32_t node,
		     struct slice slice)
{
	struct host *host = owner;
	const struct job *job = &host->sample.job;
	struct reader payload =
		reader_of(slice.size ? slice.blob->data + slice.offset : NULL,
			  slice.size);

	assert(payload.size <= FRAME_PAYLOAD_MAX);
	if (!frame_is_between_servers(type))
		return;
	assert(node < job->layout.node_count);
	put_frame(host->outbox, type, job->node, payload);
}

/* Whatever was asked, a reply is exactly one well-formed message. */
static void on_reply(void *owner, struct reader bytes)
{
	struct pmi_input input = { 0 };
	struct pmi_request reply;

	pmi_input_add(&input, bytes);
	assert(pmi_input_next(&input, &reply) == PMI_PARSED);
	assert(pmi_field(&reply, "cmd") && pmi_field(&reply, "rc"));
	assert(input.consumed == bytes.size);
	pmi_input_clear(&input);
}

static void review(void *owner)
{
	pmi_service_review(owner);
}

static void list_waits(void *owner, struct waits *waits)
{
	pmi_service_list_waits(owner, waits);
}

void host_open(struct host *host, struct loop *loop, uint32_t node_count,
	       uint32_t node, bool spared)
{
	*host = (struct host){
		.sample = sample_job_block(node_count, HOST_TASKS, node),
		.outbox = blob_create(),
	};
	host->sample.job.spared = spared;
	host->sample.job.silence_limit_s = 2;
	host->server = server_create(&host->sample.job, loop, on_frame, host);
	host->service = pmi_service_create(host->server);
	host->server->fronts[PROTOCOL_PMI] = (struct front){
		.owner = host->service,
		.review = review,
		.list_waits = list_waits,
	};
	for (uint32_t task = 0; task < HOST_TASKS; task++)
		host->sessions[task] = (struct pmi_session){
			.server = host->server,
			.service = host->service,
			.task = task,
			.write = on_reply,
		};
}

void host_close(struct host *host)
{
	for (uint32_t task = 0; task < HOST_TASKS; task++)
		pmi_session_clear(&host->sessions[task]);
	pmi_service_destroy(host->service);
	server_destroy(host->server);
	sample_job_clear(&host->sample);
	blob_drop(host->outbox);
}

static void hang_up(struct host *host, uint32_t task)
{
	host->closed[task] = true;
	roster_lose(host->server->roster, task, PROTOCOL_PMI);
}

void host_feed(struct host *host, uint32_t task, struct reader bytes)
{
	if (!host->closed[task] && bytes.size &&
	    !pmi_session_feed(&host->sessions[task], bytes))
		hang_up(host, task);
}

void host_end_task(struct host *host, uint32_t task)
{
	hang_up(host, task);
	roster_task_exited(host->server->roster, task, 0);
}
