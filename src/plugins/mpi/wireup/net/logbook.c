#include "net/logbook.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uthash.h>

#include "common/wire.h"

struct topic {
	char *name;
	uint32_t repeats;
	UT_hash_handle hh;
};

struct logbook {
	struct topic *topics;
	/* A step that has failed ends with one line of ours. */
	bool failed;
};

static bool is_repeat(struct logbook *logbook, const char *name)
{
	struct topic *topic;

	HASH_FIND_STR(logbook->topics, name, topic);
	if (topic) {
		topic->repeats++;
		return true;
	}
	topic = must_calloc(1, sizeof(*topic));
	topic->name = must_strdup(name);
	HASH_ADD_STR(logbook->topics, name, topic);
	return false;
}

static void on_letter(void *owner, const struct letter *letter)
{
	struct reader body = letter->body;
	const char *topic;

	if (letter->type != LETTER_LOG)
		return;
	topic = take_string(&body);
	if (*topic && is_repeat(owner, topic))
		return;
	while (body.size) {
		int fd = take_u32(&body) == STDOUT_FILENO ? STDOUT_FILENO
							  : STDERR_FILENO;
		const char *text = take_string(&body);
		size_t length = strlen(text);

		if (body.failed)
			return;
		dprintf(fd, "%s%s", text,
			length && text[length - 1] != '\n' ? "\n" : "");
	}
}

static void on_decided(void *owner, const struct report *verdict)
{
	struct logbook *logbook = owner;

	logbook->failed = true;
}

static void tell_of_repeats(const struct topic *topic)
{
	struct report line = report_make(
		REPORT_NOTICE, 0, "left out %u more of the help message %s",
		topic->repeats, topic->name);

	dprintf(STDERR_FILENO, "wireup: %s\n", line.text);
}

static void destroy(void *owner)
{
	struct logbook *logbook = owner;
	struct topic *topic = logbook->topics, *next;

	HASH_CLEAR(hh, logbook->topics);
	for (; topic; topic = next) {
		next = topic->hh.next;
		if (topic->repeats && !logbook->failed)
			tell_of_repeats(topic);
		free(topic->name);
		free(topic);
	}
	free(logbook);
}

void logbook_open(struct office *office)
{
	office_add_service(
		office, &(struct hub_service){
				.owner = must_calloc(1, sizeof(struct logbook)),
				.letter = on_letter,
				.decided = on_decided,
				.destroy = destroy,
			});
}
