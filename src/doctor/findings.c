#include "doctor/findings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>
#include <wchar.h>

#include "common/number.h"
#include "doctor/slurm.h"

enum {
	/* Hosts that all differ must not make a line each. */
	LINES_A_TOPIC = 8,
	/* srun splits longer lines than 1,024 bytes. */
	SENT_TEXT_MAX = 560,
	SENT_ADVICE_MAX = 400,
};

struct finding {
	struct finding *prev, *next;
	enum level level;
	enum topic topic;
	char *text, *advice;
	struct host_names hosts;
};

static const char *const level_names[LEVEL_COUNT] = { "note", "ok", "warning",
						      "PROBLEM" };
static const char *const topic_names[TOPIC_COUNT] = {
	[TOPIC_SLURM] = "slurm",     [TOPIC_PLUGIN] = "plugin",
	[TOPIC_DEFAULT] = "default", [TOPIC_SERVER] = "server",
	[TOPIC_LIBPMIX] = "libpmix", [TOPIC_SETTINGS] = "settings",
	[TOPIC_RANGES] = "ranges",   [TOPIC_FABRIC] = "fabric",
	[TOPIC_KERNEL] = "kernel",   [TOPIC_SCRATCH] = "scratch",
	[TOPIC_NETWORK] = "network", [TOPIC_NODES] = "nodes",
	[TOPIC_PORTS] = "ports",     [TOPIC_TRIAL] = "trial",
	[TOPIC_MPI] = "mpi",	     [TOPIC_PROTOCOL] = "protocol",
};

/* File names and others' messages must stay text: what has no width is \xNN. */
PRINTF_LIKE(1, 0)
static char *format_as_text(const char *format, va_list args)
{
	char *raw = must_vformat(format, args), *text;
	struct blob *blob = blob_create();

	for (const char *next = raw; *next;) {
		wchar_t character;
		int size = mbtowc(&character, next, MB_CUR_MAX);

		if (size > 0 && wcwidth(character) > 0) {
			blob_print(blob, "%.*s", size, next);
			next += size;
		} else {
			blob_print(blob, "\\x%02x", (unsigned char)*next++);
		}
	}
	text = must_strdup(blob_text(blob));
	blob_drop(blob);
	free(raw);
	return text;
}

void findings_add(struct findings *findings, enum level level, enum topic topic,
		  const char *format, ...)
{
	struct finding *finding;
	va_list args;
	char *text;

	va_start(args, format);
	text = format_as_text(format, args);
	va_end(args);
	DL_FOREACH(findings->list, finding)
		if (finding->level == level && finding->topic == topic &&
		    !strcmp(finding->text, text))
			break;
	if (!finding) {
		finding = must_calloc(1, sizeof(*finding));
		*finding = (struct finding){ .level = level, .topic = topic };
		DL_APPEND(findings->list, finding);
	}
	free(finding->text);
	finding->text = text;
	if (findings->host)
		host_names_add(&finding->hosts, findings->host);
	findings->latest = finding;
}

void findings_advise(struct findings *findings, const char *format, ...)
{
	va_list args;

	free(findings->latest->advice);
	va_start(args, format);
	findings->latest->advice = format_as_text(format, args);
	va_end(args);
}

bool findings_have(const struct findings *findings, enum topic topic)
{
	const struct finding *finding;

	LL_SEARCH_SCALAR(findings->list, finding, topic, topic);
	return finding;
}

enum level findings_worst(const struct findings *findings, enum topic topic)
{
	const struct finding *finding;
	enum level worst = LEVEL_OK;

	DL_FOREACH(findings->list, finding)
		if ((topic == TOPIC_COUNT || finding->topic == topic) &&
		    finding->level > worst)
			worst = finding->level;
	return worst;
}

static void print_finding(const struct finding *finding, bool with_hosts)
{
	printf("%-8s %-9s ", level_names[finding->level],
	       topic_names[finding->topic]);
	if (with_hosts && finding->hosts.count) {
		char *hosts = host_names_print(&finding->hosts);

		printf("on %s: ", hosts);
		free(hosts);
	}
	puts(finding->text);
	if (finding->advice && *finding->advice)
		printf("%-8s %-9s %s\n", "", "to mend:", finding->advice);
}

/* Hosts that are all alike go unnamed, unless something is wrong with them. */
static bool varies_by_host(const struct findings *findings, enum topic topic)
{
	const struct finding *finding;
	int kinds = 0;

	DL_FOREACH(findings->list, finding)
		kinds += finding->topic == topic && finding->hosts.count;
	return kinds > 1;
}

/* Returns how many there are. */
static int print_level(const struct findings *findings, enum topic topic,
		       enum level level)
{
	bool with_hosts = level != LEVEL_OK || varies_by_host(findings, topic);
	const struct finding *finding;
	int count = 0;

	DL_FOREACH(findings->list, finding)
		if (finding->topic == topic && finding->level == level &&
		    count++ < LINES_A_TOPIC)
			print_finding(finding, with_hosts);
	if (count > LINES_A_TOPIC)
		printf("%-8s %-9s and %d more\n", level_names[level],
		       topic_names[topic], count - LINES_A_TOPIC);
	return count;
}

static const char *plural(int count)
{
	return count == 1 ? "" : "s";
}

/* The worst comes last, where it is still on the screen. */
void findings_print(const struct findings *findings, bool only_problems)
{
	int counts[LEVEL_COUNT] = { 0 };

	for (enum level level = only_problems ? LEVEL_PROBLEM : LEVEL_NOTE;
	     level < LEVEL_COUNT; level++)
		for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
			if (level != LEVEL_OK ||
			    findings_worst(findings, topic) == LEVEL_OK)
				counts[level] +=
					print_level(findings, topic, level);
	if (!only_problems)
		printf("%d problem%s, %d warning%s\n", counts[LEVEL_PROBLEM],
		       plural(counts[LEVEL_PROBLEM]), counts[LEVEL_WARNING],
		       plural(counts[LEVEL_WARNING]));
}

void findings_write(const struct findings *findings)
{
	const struct finding *finding;

	DL_FOREACH(findings->list, finding)
		printf("finding\t%d\t%d\t%.*s\t%.*s\n", finding->level,
		       finding->topic, SENT_TEXT_MAX, finding->text,
		       SENT_ADVICE_MAX, finding->advice ? finding->advice : "");
}

void findings_read(struct findings *findings, char *fields)
{
	uint32_t level, topic;

	if (!parse_u32(strsep(&fields, "\t"), &level) || level >= LEVEL_COUNT ||
	    !parse_u32(strsep(&fields, "\t"), &topic) || topic >= TOPIC_COUNT ||
	    !fields)
		return;
	findings_add(findings, level, topic, "%s", strsep(&fields, "\t"));
	findings_advise(findings, "%s", fields ? fields : "");
}

void findings_clear(struct findings *findings)
{
	struct finding *finding, *next;

	DL_FOREACH_SAFE(findings->list, finding, next) {
		host_names_clear(&finding->hosts);
		free(finding->text);
		free(finding->advice);
		free(finding);
	}
	*findings = (struct findings){ 0 };
}
