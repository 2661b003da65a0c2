#include "common/job.h"

#include <stdlib.h>

#include "common/wire.h"

static void put_array(struct blob *blob, const uint32_t *values, uint32_t count)
{
	blob_put_u32(blob, count);
	for (uint32_t i = 0; i < count; i++)
		blob_put_u32(blob, values[i]);
}

static uint32_t *take_array(struct reader *reader, uint32_t *count)
{
	uint32_t *values;

	*count = take_count(reader, sizeof(*values));
	values = must_calloc(*count, sizeof(*values));
	for (uint32_t i = 0; i < *count; i++)
		values[i] = take_u32(reader);
	return values;
}

void job_encode(const struct job *job, struct blob *blob)
{
	blob_put_u32(blob, WIRE_VERSION);
	blob_put_u32(blob, job->job_id);
	blob_put_u32(blob, job->step_id);
	blob_put_u32(blob, job->node);
	blob_put_u32(blob, job->silence_limit_s);
	blob_put_u32(blob, job->universe_size);
	blob_put_u32(blob, job->withheld);
	blob_put_u32(blob, job->spared);
	blob_put_u32(blob, job->tracing);
	blob_put_u32(blob, job->forwarding);
	blob_put_u32(blob, job->null_input);
	blob_put_u32(blob, job->surviving);
	blob_put_string(blob, job->scratch);
	blob_put_string(blob, job->working_dir);
	blob_put_string(blob, job->command);
	blob_put_string(blob, job->multi_prog);
	texts_encode(&job->container_command, blob);
	blob_put_u32(blob, job->runtime_word);
	blob_put_string(blob, job->spawn_text ? job->spawn_text : "");
	put_array(blob, job->component_starts, job->component_count);
	put_array(blob, job->pids, job->task_count);
	for (uint32_t task = 0; task < job->task_count; task++)
		rankset_encode(&job->cpus[task], blob);
}

static const char *decode_spawn(struct job *job)
{
	if (!*job->spawn_text) {
		job->spawn_text = NULL;
		return NULL;
	}
	job->spawn = must_calloc(1, sizeof(*job->spawn));
	if (!spawn_from_text(job->spawn_text, job->spawn) ||
	    spawn_rank_count(job->spawn) != job->layout.rank_count)
		return "the request that spawned the step is malformed";
	return NULL;
}

const char *job_decode(struct reader bytes, struct job *job)
{
	*job = (struct job){ 0 };
	if (take_u32(&bytes) != WIRE_VERSION)
		return "the plugin and the server are of different releases";
	job->job_id = take_u32(&bytes);
	job->step_id = take_u32(&bytes);
	job->node = take_u32(&bytes);
	job->silence_limit_s = take_u32(&bytes);
	job->universe_size = take_u32(&bytes);
	job->withheld = take_u32(&bytes);
	job->spared = take_u32(&bytes);
	job->tracing = take_u32(&bytes);
	job->forwarding = take_u32(&bytes);
	job->null_input = take_u32(&bytes);
	job->surviving = take_u32(&bytes);
	job->scratch = take_string(&bytes);
	job->working_dir = take_string(&bytes);
	job->command = take_string(&bytes);
	job->multi_prog = take_string(&bytes);
	job->container_command = texts_decode(&bytes);
	job->runtime_word = take_u32(&bytes);
	job->spawn_text = take_string(&bytes);
	job->component_starts = take_array(&bytes, &job->component_count);
	job->pids = take_array(&bytes, &job->task_count);
	job->cpus = must_calloc(job->task_count, sizeof(*job->cpus));
	for (uint32_t task = 0; task < job->task_count; task++)
		job->cpus[task] = rankset_decode(&bytes, CPUS_MAX);
	layout_decode(&bytes, &job->layout);
	if (bytes.failed || job->node >= job->layout.node_count ||
	    job->task_count != job->layout.nodes[job->node].rank_count)
		return "the step's layout is malformed";
	if (job->universe_size < job->layout.rank_count)
		job->universe_size = job->layout.rank_count;
	return decode_spawn(job);
}

void job_clear(struct job *job)
{
	if (job->spawn)
		spawn_clear(job->spawn);
	free(job->spawn);
	texts_clear(&job->container_command);
	free(job->component_starts);
	free(job->pids);
	for (uint32_t task = 0; task < job->task_count; task++)
		rankset_clear(&job->cpus[task]);
	free(job->cpus);
	layout_clear(&job->layout);
}
