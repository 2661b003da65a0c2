/* What the checks have found, with equal findings of many hosts as one. */
#ifndef WIREUP_FINDINGS_H
#define WIREUP_FINDINGS_H

#include <stdbool.h>

#include "common/alloc.h"

enum level {
	LEVEL_NOTE,
	LEVEL_OK,
	LEVEL_WARNING,
	/* Something is broken. */
	LEVEL_PROBLEM,
	LEVEL_COUNT,
};

/* In the order of the report. */
enum topic {
	TOPIC_SLURM,
	TOPIC_PLUGIN,
	TOPIC_DEFAULT,
	TOPIC_SERVER,
	TOPIC_LIBPMIX,
	TOPIC_SETTINGS,
	TOPIC_RANGES,
	TOPIC_FABRIC,
	TOPIC_KERNEL,
	TOPIC_SCRATCH,
	TOPIC_NETWORK,
	TOPIC_NODES,
	TOPIC_PORTS,
	TOPIC_TRIAL,
	TOPIC_MPI,
	TOPIC_PROTOCOL,
	TOPIC_COUNT,
};

struct finding;

/* Zeroed is empty. */
struct findings {
	struct finding *list;
	/* The host that further findings are about, or NULL to name none. */
	const char *host;
	/* Of the last that was added, for findings_advise(). */
	struct finding *latest;
};

void findings_add(struct findings *findings, enum level level, enum topic topic,
		  const char *format, ...) PRINTF_LIKE(4, 5);
/* Says how to mend the latest finding. */
void findings_advise(struct findings *findings, const char *format, ...)
	PRINTF_LIKE(2, 3);

#define found_note(findings, ...)                                              \
	findings_add(findings, LEVEL_NOTE, __VA_ARGS__)
#define found_ok(findings, ...) findings_add(findings, LEVEL_OK, __VA_ARGS__)
#define found_warning(findings, ...)                                           \
	findings_add(findings, LEVEL_WARNING, __VA_ARGS__)
#define found_problem(findings, ...)                                           \
	findings_add(findings, LEVEL_PROBLEM, __VA_ARGS__)

bool findings_have(const struct findings *findings, enum topic topic);
/* The worst level of one topic, or of all with TOPIC_COUNT. */
enum level findings_worst(const struct findings *findings, enum topic topic);

/* With `only_problems` it leaves out the rest, and the closing count. */
void findings_print(const struct findings *findings, bool only_problems);

/* Writes them as lines that start with "finding", for findings_read(). */
void findings_write(const struct findings *findings);
/* Takes what follows that word. */
void findings_read(struct findings *findings, char *fields);

void findings_clear(struct findings *findings);

#endif
