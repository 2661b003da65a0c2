#include "doctor/survey.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/number.h"
#include "doctor/blocked.h"

enum {
	/* An agent that has started may itself wait for several programs. */
	STARTED_AGENTS_PATIENCE = 3
};

enum stage {
	STAGE_SILENT,
	/* Its slurmstepd has spoken, but its agent has not. */
	STAGE_HEARD,
	STAGE_STARTED,
	STAGE_READY,
	STAGE_DONE,
};

struct agent {
	enum stage stage;
	/* Its first line that was no agent's. */
	char *complaint;
	/* Its "ready" line's fields. */
	char *address, *ports;
	/* Its "finding" lines, kept until it is clear that this step counts. */
	struct blob *findings;
};

struct survey {
	struct host *host;
	const struct host_names *nodes;
	struct child *srun;
	/* srun's own first error. */
	char *complaint;
	struct agent *agents;
	uint32_t at_stage[STAGE_DONE + 1];
	struct blocked blocked;
};

bool take_label(const char **line, uint32_t *number)
{
	const char *text = *line + strspn(*line, " ");

	if (!scan_u32(&text, number) || strncmp(text, ": ", 2))
		return false;
	*line = text + 2;
	return true;
}

static void advance(struct survey *survey, struct agent *agent,
		    enum stage stage)
{
	if (stage <= agent->stage)
		return;
	survey->at_stage[agent->stage]--;
	survey->at_stage[stage]++;
	agent->stage = stage;
}

static void take_agents_line(struct survey *survey, uint32_t number,
			     const char *line)
{
	struct agent *agent = &survey->agents[number];
	char *copy = must_strdup(line), *fields = copy;
	const char *word = strsep(&fields, "\t");

	if (!strcmp(word, "hello")) {
		advance(survey, agent, STAGE_STARTED);
	} else if (!strcmp(word, "finding") && fields) {
		blob_print(agent->findings, "%s\n", fields);
	} else if (!strcmp(word, "ready") && fields && !agent->ports) {
		agent->address = must_strdup(strsep(&fields, "\t"));
		agent->ports = must_strdup(fields ? fields : "");
		advance(survey, agent, STAGE_READY);
	} else if (!strcmp(word, "blocked")) {
		blocked_read(&survey->blocked, number, survey->nodes->count,
			     fields);
	} else if (!strcmp(word, "done")) {
		advance(survey, agent, STAGE_DONE);
	} else if (!agent->complaint) {
		agent->complaint = must_strdup(line);
		advance(survey, agent, STAGE_HEARD);
	}
	free(copy);
}

/* False once srun has ended, or all have been silent for too long. */
static bool take_line(struct survey *survey, uint32_t seconds)
{
	const char *line = child_read_line(survey->srun, seconds);
	uint32_t number;

	if (!line)
		return false;
	if (take_label(&line, &number) && number < survey->nodes->count)
		take_agents_line(survey, number, line);
	else if (!survey->complaint &&
		 (strstr(line, "error") || strstr(line, "fatal")))
		survey->complaint = must_strdup(line);
	return true;
}

static void await_ready(struct survey *survey)
{
	while (survey->at_stage[STAGE_READY] < survey->nodes->count &&
	       take_line(survey, survey->at_stage[STAGE_STARTED]
					 ? STARTED_AGENTS_PATIENCE * patience_s
					 : patience_s))
		continue;
}

/* Without WireupNetwork, nodes call each other at their NodeAddr. */
static void send_plan(struct survey *survey)
{
	char *addresses = slurm_list_addresses();
	struct blob *plan = blob_create();

	for (uint32_t i = 0; i < survey->nodes->count; i++) {
		const struct agent *agent = &survey->agents[i];
		char *usual;

		if (agent->stage != STAGE_READY)
			continue;
		usual = slurm_address_of(addresses, survey->nodes->each[i]);
		blob_print(plan, "%u\t%s\t%s\n", i,
			   *agent->address ? agent->address : usual,
			   agent->ports);
		free(usual);
	}
	blob_print(plan, "go\n");
	child_write(survey->srun, plan);
	blob_drop(plan);
	free(addresses);
}

static void test_ports(struct survey *survey)
{
	send_plan(survey);
	while (survey->at_stage[STAGE_READY] &&
	       take_line(survey, STARTED_AGENTS_PATIENCE * patience_s))
		continue;
}

void report_no_call_back(struct host *host, const char *node,
			 const char *own_name, const char *detail)
{
	struct port_plan plan = { .range = host->site.srun_ports,
				  .key = "SrunPortRange" };
	char *ports = port_plan_describe(&plan);

	host->findings->host = node;
	found_problem(host->findings, TOPIC_NODES,
		      "unchecked: did not reach %s on %s within %u s%s%s",
		      own_name, ports, patience_s, detail ? "; " : "",
		      detail ? detail : "");
	findings_advise(
		host->findings,
		"open them for TCP, as srun there needs too, and see that wireup is on those nodes%s",
		getenv("SLURMD_NODENAME")
			? ". \"salloc -N COUNT wireup doctor\" checks from a login host"
			: "");
	host->findings->host = NULL;
	free(ports);
}

static void report_agent(const struct survey *survey, const struct agent *agent)
{
	struct findings *findings = survey->host->findings;
	char *copy = must_strdup(blob_text(agent->findings)), *rest = copy;

	for (char *line; (line = strtok_r(rest, "\n", &rest));)
		findings_read(findings, line);
	free(copy);
	if (agent->stage == STAGE_HEARD) {
		found_problem(findings, TOPIC_NODES,
			      "the doctor did not start: %s", agent->complaint);
		findings_advise(
			findings,
			"install wireup there, at the same path on every node");
	} else if (agent->stage != STAGE_DONE) {
		found_problem(findings, TOPIC_NODES,
			      "the checks did not finish: %s",
			      agent->complaint ? agent->complaint
					       : "no answer in time");
		findings_advise(
			findings,
			"run \"wireup doctor\" there; look for a hung file system or name look-up");
	}
}

static void finish(struct survey *survey)
{
	if (survey->srun)
		free(child_finish(survey->srun));
	for (uint32_t i = 0; i < survey->nodes->count; i++) {
		free(survey->agents[i].complaint);
		free(survey->agents[i].address);
		free(survey->agents[i].ports);
		blob_drop(survey->agents[i].findings);
	}
	free(survey->agents);
	free(survey->complaint);
}

static struct survey start(struct host *host, const char *job,
			   const struct host_names *nodes)
{
	char *seconds = must_format("%u", patience_s);
	const char *command[] = { DOCTOR_PATH, "agent", seconds, NULL };
	struct survey survey = {
		.host = host,
		.nodes = nodes,
		.agents = must_calloc(nodes->count, sizeof(struct agent)),
		.at_stage[STAGE_SILENT] = nodes->count,
	};

	for (uint32_t i = 0; i < nodes->count; i++)
		survey.agents[i].findings = blob_create();
	survey.srun = slurm_start_step(job, nodes, "none", command);
	if (survey.srun)
		await_ready(&survey);
	else
		survey.complaint = must_format("srun: %s", strerror(errno));
	free(seconds);
	return survey;
}

static bool conclude(struct survey *survey, const char *own_name)
{
	struct findings *findings = survey->host->findings;
	uint32_t callers = survey->at_stage[STAGE_READY];
	bool has_own = false;

	test_ports(survey);
	for (uint32_t i = 0; i < survey->nodes->count; i++) {
		findings->host = survey->nodes->each[i];
		report_agent(survey, &survey->agents[i]);
		has_own |= survey->agents[i].stage >= STAGE_READY &&
			   !strcmp(findings->host, own_name);
	}
	findings->host = NULL;
	blocked_report(&survey->blocked, survey->host, survey->nodes, callers);
	return has_own;
}

static void report_no_step(const struct survey *survey)
{
	found_problem(survey->host->findings, TOPIC_NODES,
		      "cannot start a step to check them: %s",
		      survey->complaint);
	findings_advise(
		survey->host->findings,
		"see that \"srun --overlap --mpi=none true\" works here");
}

bool survey_nodes(struct host *host, const char *job,
		  const struct host_names *nodes, const char *own_name)
{
	struct survey survey = start(host, job, nodes);
	struct host_names heard = { 0 };
	bool has_own = false;

	if (!survey.at_stage[STAGE_SILENT]) {
		has_own = conclude(&survey, own_name);
	} else if (survey.at_stage[STAGE_SILENT] == nodes->count &&
		   survey.complaint) {
		report_no_step(&survey);
	} else {
		for (uint32_t i = 0; i < nodes->count; i++) {
			if (survey.agents[i].stage == STAGE_SILENT)
				report_no_call_back(host, nodes->each[i],
						    own_name, survey.complaint);
			else
				host_names_add(&heard, nodes->each[i]);
		}
	}
	finish(&survey);
	/* srun passes no input on until every node has called back. */
	if (heard.count)
		has_own = survey_nodes(host, job, &heard, own_name);
	host_names_clear(&heard);
	return has_own;
}
