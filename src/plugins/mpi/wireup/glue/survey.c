#include "glue/survey.h"

#include <stdlib.h>
#include <sys/eventfd.h>

#include "glue/release.h"

static void note_refusal(struct job_survey *survey)
{
	survey->problem = must_format("slurmctld says of job %u: %s",
				      survey->job_id, slurm_strerror(errno));
}

static void read_nodes(struct allocation *allocation, host_list_t names,
		       const resource_allocation_response_msg_t *job)
{
	allocation->nodes = must_calloc(job->node_cnt, sizeof(struct berth));
	allocation->step_ranks_max = slurm_conf.max_tasks_per_node;
	for (uint32_t group = 0; group < job->num_cpu_groups; group++) {
		for (uint32_t i = 0; i < job->cpu_count_reps[group] &&
				     allocation->node_count < job->node_cnt;
		     i++) {
			char *name =
				hostlist_nth(names, allocation->node_count);
			char *host =
				name ? slurm_conf_get_hostname(name) : NULL;

			if (!name)
				return;
			allocation->nodes[allocation->node_count++] =
				(struct berth){
					.name = must_strdup(name),
					.host = must_strdup(host ? host : name),
					.cpus = job->cpus_per_node[group],
				};
			xfree(host);
			free(name);
		}
	}
}

static void add_load(struct job_survey *survey, int node, uint32_t step,
		     uint32_t ranks)
{
	struct load load = { step, node, ranks };

	if (node >= 0 && load.node < survey->allocation.node_count)
		blob_put(survey->loads, &load, sizeof(load));
}

/* A step that has ended meanwhile has no layout, and is no load. */
static void read_step(struct job_survey *survey, host_list_t names,
		      job_step_info_t *step)
{
	int only_node = hostlist_find(names, step->nodes);
	slurm_step_layout_t *layout =
		only_node < 0 ? slurm_job_step_layout_get(&step->step_id)
			      : NULL;
	host_list_t own_names;
	char *name;

	add_load(survey, only_node, step->step_id.step_id, step->num_tasks);
	if (!layout)
		return;
	own_names = hostlist_create(layout->node_list);
	for (uint32_t i = 0;
	     i < layout->node_cnt && (name = hostlist_shift(own_names)); i++) {
		add_load(survey, hostlist_find(names, name),
			 step->step_id.step_id, layout->tasks[i]);
		free(name);
	}
	hostlist_destroy(own_names);
	slurm_job_step_layout_free(layout);
}

static void read_component(struct job_survey *survey, host_list_t names,
			   const resource_allocation_response_msg_t *job)
{
	job_step_info_response_msg_t *steps = NULL;

	read_nodes(&survey->allocation, names, job);
	if (list_steps(job_id_of(job), &steps) || !steps) {
		note_refusal(survey);
		return;
	}
	for (uint32_t i = 0; i < steps->job_step_count; i++) {
		job_step_info_t *step = &steps->job_steps[i];

		/* An array's id also brings the steps of its other jobs. */
		if (step->step_id.job_id == job_id_of(job) &&
		    step->step_id.step_id <= SLURM_MAX_NORMAL_STEP_ID &&
		    step->state == JOB_RUNNING && step->nodes)
			read_step(survey, names, step);
	}
	slurm_free_job_step_info_response_msg(steps);
}

static void find_component(struct job_survey *survey, slurm_list_t components)
{
	resource_allocation_response_msg_t *job;
	bool found = false;

	survey->allocation.is_component = list_count(components) > 1;
	while (!found && (job = list_pop(components))) {
		host_list_t names = hostlist_create(job->node_list);

		found = hostlist_find(names, survey->own_node) >= 0;
		if (found)
			read_component(survey, names, job);
		else
			survey->allocation.het_group++;
		hostlist_destroy(names);
		slurm_free_resource_allocation_response_msg(job);
	}
	if (!found)
		survey->problem =
			must_format("%s is no longer a node of job %u",
				    survey->own_node, survey->job_id);
}

static void *run(void *argument)
{
	struct job_survey *survey = argument;
	slurm_list_t components = NULL;

	if (look_up_components(survey->job_id, &components) || !components)
		note_refusal(survey);
	else
		find_component(survey, components);
	FREE_NULL_LIST(components);
	eventfd_write(survey->bell.fd, 1);
	return NULL;
}

static void join(struct job_survey *survey)
{
	if (survey->bell.fd >= 0)
		pthread_join(survey->thread, NULL);
	loop_close(survey->loop, &survey->bell);
}

static void on_bell(void *owner, uint32_t events)
{
	struct job_survey *survey = owner;

	join(survey);
	survey->done(survey->owner);
}

bool job_survey_start(struct job_survey *survey)
{
	survey->bell = (struct watch){ .fd = eventfd(0, EFD_CLOEXEC),
				       .ready = on_bell,
				       .owner = survey };
	if (survey->bell.fd < 0)
		return false;
	survey->loads = blob_create();
	errno = pthread_create(&survey->thread, NULL, run, survey);
	if (errno) {
		blob_drop(survey->loads);
		close(survey->bell.fd);
		return false;
	}
	loop_watch(survey->loop, &survey->bell, EPOLLIN);
	return true;
}

void job_survey_clear(struct job_survey *survey)
{
	join(survey);
	for (uint32_t node = 0; node < survey->allocation.node_count; node++) {
		free(survey->allocation.nodes[node].name);
		free(survey->allocation.nodes[node].host);
	}
	free(survey->allocation.nodes);
	blob_drop(survey->loads);
	free(survey->problem);
	free(survey->own_node);
}
