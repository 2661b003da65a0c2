/*
 * A rank that plays a script:
 *
 *	actor pmix|pmi1|pmi2 [RANKS:][?]ACTION[=ARGUMENT]...
 *
 * RANKS limits an action to those ranks. An error ends the rank with code 99,
 * unless "?" asks to print the result instead.
 *
 *	init, finalize, abort=CODE
 *	size=BYTES, salt=TEXT	of the values that follow
 *	put=KEY			and commit
 *	fence[=RANKS]		with data
 *	barrier[=RANKS]		without, where the protocol can
 *	get=KEY[@RANKS]		checks each rank's value
 *	absent=KEY[@RANKS]	checks that there is none
 *	rounds=COUNT		of put, fence and get
 *	timeout=SECONDS		for the PMIx calls that follow
 *	say=TEXT, flood=LINES, sleep=MS, touch=FILE, await=FILE, pid=FILE
 *	exit=CODE, kill=SIGNAL
 */
#include "actor.h"

#include <err.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct protocol *protocol;
static struct world world;
static size_t value_size = 100;
static const char *salt = "";

static long number(const char *text)
{
	return text ? strtol(text, NULL, 10) : 0;
}

/* At once, since the rank may be killed next. */
static void say(const char *text)
{
	printf("%u: %s\n", world.rank, text);
	fflush(stdout);
}

size_t read_ranks(const char *text, unsigned **ranks)
{
	size_t count = 0;
	char *end;

	*ranks = calloc(world.size + 1, sizeof(**ranks));
	for (; text && *text; text = end + (*end == ',')) {
		unsigned first = strtoul(text, &end, 10);
		unsigned last =
			*end == '-' ? strtoul(end + 1, &end, 10) : first;

		if (end == text)
			break;
		while (first <= last && count <= world.size)
			(*ranks)[count++] = first++;
	}
	while (!text && count < world.size) {
		(*ranks)[count] = count;
		count++;
	}
	return count;
}

static char *value_of(unsigned rank, const char *key)
{
	static const char letters[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+/";
	char *value = calloc(value_size + 1, 1);
	uint64_t state = rank + 1;

	for (const char *c = key; *c; c++)
		state = state * 131 + *c;
	for (const char *c = salt; *c; c++)
		state = state * 137 + *c;
	for (size_t i = 0; i < value_size; i++) {
		state = state * 6364136223846793005ULL + 1442695040888963407ULL;
		value[i] = letters[state >> 58];
	}
	return value;
}

static const char *put(const char *key)
{
	char *value = value_of(world.rank, key);
	const char *problem = protocol->put(key, value);

	free(value);
	return problem;
}

static const char *check(unsigned rank, const char *key, bool present)
{
	char *expected = value_of(rank, key);
	char *value = NULL;
	const char *problem = protocol->get(rank, key, &value);

	if (!present)
		problem = value ? "stale value" : NULL;
	else if (!problem && strcmp(value, expected))
		problem = "wrong value";
	free(expected);
	free(value);
	return problem;
}

static const char *get(const char *argument, bool present)
{
	const char *at = strchr(argument, '@');
	char *key = strndup(argument, strcspn(argument, "@"));
	const char *problem = NULL;
	unsigned *ranks;
	size_t count = read_ranks(at ? at + 1 : NULL, &ranks);

	for (size_t i = 0; i < count && !problem; i++)
		problem = check(ranks[i], key, present);
	free(ranks);
	free(key);
	return problem;
}

static const char *fence(const char *argument, bool data)
{
	unsigned *ranks;
	size_t count = read_ranks(argument, &ranks);
	const char *problem =
		protocol->fence(argument ? ranks : NULL, count, data);

	free(ranks);
	return problem;
}

static const char *rounds(long count)
{
	const char *problem = NULL;
	char key[32];

	for (long round = 0; round < count && !problem; round++) {
		snprintf(key, sizeof(key), "round%ld", round);
		problem = put(key);
		problem = problem ? problem : fence(NULL, true);
		problem = problem ? problem : get(key, true);
	}
	return problem;
}

static void write_pid(const char *name)
{
	FILE *file = fopen(name, "w");

	if (!file || fprintf(file, "%d\n", getpid()) < 0 || fclose(file))
		err(99, "%s", name);
}

/* Returns whether it is one of the actions that involve no protocol. */
static bool act_alone(const char *action, const char *argument)
{
	if (!strcmp(action, "size"))
		value_size = number(argument);
	else if (!strcmp(action, "salt"))
		salt = argument;
	else if (!strcmp(action, "timeout"))
		world.timeout_s = (int)number(argument);
	else if (!strcmp(action, "say"))
		say(argument);
	else if (!strcmp(action, "flood"))
		for (long i = 0; i < number(argument); i++)
			printf("%u: line %ld of the flood\n", world.rank, i);
	else if (!strcmp(action, "sleep"))
		usleep(number(argument) * 1000);
	else if (!strcmp(action, "touch") || !strcmp(action, "pid"))
		write_pid(argument);
	else if (!strcmp(action, "await"))
		while (access(argument, F_OK))
			usleep(10000);
	else if (!strcmp(action, "exit"))
		exit((int)number(argument));
	else if (!strcmp(action, "kill"))
		raise((int)number(argument));
	else
		return false;
	return true;
}

static const char *act(const char *action, const char *argument)
{
	const char *text = argument ? argument : "";

	if (act_alone(action, text))
		return NULL;
	if (!strcmp(action, "init"))
		return protocol->init(&world);
	if (!strcmp(action, "finalize"))
		return protocol->finalize();
	if (!strcmp(action, "put"))
		return put(text);
	if (!strcmp(action, "fence") || !strcmp(action, "barrier"))
		return fence(argument, *action == 'f');
	if (!strcmp(action, "get") || !strcmp(action, "absent"))
		return get(text, *action == 'g');
	if (!strcmp(action, "rounds"))
		return rounds(number(argument));
	if (!strcmp(action, "abort")) {
		protocol->abort((int)number(argument), "as the script says");
		exit((int)number(argument));
	}
	return protocol->special(action, argument);
}

static bool is_among(const char *list)
{
	unsigned *ranks;
	size_t count = read_ranks(list, &ranks);
	bool found = false;

	for (size_t i = 0; i < count; i++)
		found |= ranks[i] == world.rank;
	free(ranks);
	return found;
}

static void play(char *word)
{
	size_t length = strspn(word, "0123456789,-");
	const char *problem, *argument;
	bool may_fail;

	if (length && !is_among(word))
		return;
	word += length + (length > 0);
	may_fail = *word == '?';
	word += may_fail;
	length = strcspn(word, "=");
	argument = word[length] ? word + length + 1 : NULL;
	word[length] = '\0';

	problem = act(word, argument);
	if (may_fail)
		printf("%u: %s: %s\n", world.rank, word,
		       problem ? problem : "ok");
	else if (problem)
		errx(99, "rank %u: %s %s: %s", world.rank, word,
		     argument ? argument : "", problem);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	const struct protocol *all[] = { &pmix_protocol, &pmi1_protocol,
					 &pmi2_protocol };

	for (size_t i = 0; i < 3 && argc > 1; i++)
		if (!strcmp(argv[1], all[i]->name))
			protocol = all[i];
	if (!protocol)
		errx(2, "usage: actor pmix|pmi1|pmi2 ACTION...");
	world.rank = number(getenv("SLURM_PROCID"));
	world.size = number(getenv("PMI_SIZE"));
	for (int i = 2; i < argc; i++)
		play(argv[i]);
	return 0;
}
