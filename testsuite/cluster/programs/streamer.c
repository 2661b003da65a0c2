/*
 * A PMIx client that pulls and pushes. It plays its arguments in turn:
 *
 *   init | tool | tool=URI     must come first
 *   pull=WHOM,CHANNELS         o, e and d. The bytes go to pulled.RANK.CHANNEL
 *   ends=N                     waits for so many ends of file in all
 *   stop                       deregisters the last pull
 *   push=WHOM,FILE             in pieces; close=WHOM ends the input
 *   fence=N                    so many, and prints the median time
 *   spawn=N,COMMAND            for sh; its namespace is then "child"
 *   steps                      prints the job's namespaces
 *   run=COMMAND                for sh
 *
 * WHOM is NAMESPACE:RANK, where "own" is a namespace and "*" a rank.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pmix.h>
#include <pmix_tool.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
	FILES_MAX = 64,
	PUSH_SIZE = 1024 * 1024,
};

static pmix_proc_t self;
static pmix_nspace_t child;
static bool is_tool;
static size_t handler;
static sem_t ended, registered;
static pmix_status_t registration;

static void check(const char *what, pmix_status_t status)
{
	if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
		printf("%s: %s\n", what, PMIx_Error_string(status));
}

static pmix_proc_t take_whom(char **text)
{
	const char *nspace = strsep(text, ":"), *rank = strsep(text, ",");
	pmix_proc_t proc;

	if (!strcmp(nspace, "own"))
		nspace = self.nspace;
	else if (!strcmp(nspace, "child"))
		nspace = child;
	PMIX_LOAD_PROCID(&proc, nspace,
			 *rank == '*' ? PMIX_RANK_WILDCARD
				      : strtoul(rank, NULL, 10));
	return proc;
}

static int *file_of(const pmix_proc_t *source, pmix_iof_channel_t channel)
{
	static int files[FILES_MAX][3];
	int place = channel == PMIX_FWD_STDOUT_CHANNEL	 ? 0
		    : channel == PMIX_FWD_STDERR_CHANNEL ? 1
							 : 2;
	int *fd = &files[source->rank % FILES_MAX][place];
	char name[64];

	(void)snprintf(name, sizeof(name), "pulled.%u.%c", source->rank,
		       "oed"[place]);
	if (!*fd)
		*fd = open(name, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC,
			   0644);
	if (*fd < 0)
		err(EXIT_FAILURE, "%s", name);
	return fd;
}

static void on_output(size_t id, pmix_iof_channel_t channel,
		      pmix_proc_t *source, pmix_byte_object_t *bytes,
		      pmix_info_t info[], size_t count)
{
	int *fd = file_of(source, channel);

	if (write(*fd, bytes->bytes, bytes->size) != (ssize_t)bytes->size)
		err(EXIT_FAILURE, "cannot keep what was pulled");
	for (size_t i = 0; i < count; i++) {
		if (PMIX_CHECK_KEY(&info[i], "wireup.iof.missed"))
			printf("missed %" PRIu64 "\n",
			       info[i].value.data.uint64);
		if (PMIX_CHECK_KEY(&info[i], "wireup.iof.cut"))
			printf("rank %u was cut off\n", source->rank);
		if (PMIX_CHECK_KEY(&info[i], PMIX_IOF_COMPLETE)) {
			close(*fd);
			*fd = 0;
			sem_post(&ended);
		}
	}
}

static void on_registered(pmix_status_t status, size_t id, void *unused)
{
	registration = status;
	handler = id;
	sem_post(&registered);
}

static void pull(char *text)
{
	pmix_proc_t source = take_whom(&text);
	pmix_iof_channel_t channels =
		(strchr(text, 'o') ? PMIX_FWD_STDOUT_CHANNEL : 0) |
		(strchr(text, 'e') ? PMIX_FWD_STDERR_CHANNEL : 0) |
		(strchr(text, 'd') ? PMIX_FWD_STDDIAG_CHANNEL : 0);
	pmix_status_t status = PMIx_IOF_pull(&source, 1, NULL, 0, channels,
					     on_output, on_registered, NULL);

	if (status == PMIX_SUCCESS && !sem_wait(&registered))
		status = registration;
	check("pull", status);
}

static void await_ends(char *text)
{
	static long seen;

	for (; seen < strtol(text, NULL, 10); seen++)
		sem_wait(&ended);
}

static void on_done(pmix_status_t status, void *unused)
{
	on_registered(status, handler, NULL);
}

/* The blocking forms of libpmix 4.2 use what they have freed. */
static pmix_status_t await_done(pmix_status_t status)
{
	return status == PMIX_SUCCESS && !sem_wait(&registered) ? registration
								: status;
}

static void stop(char *unused)
{
	check("stop",
	      await_done(PMIx_IOF_deregister(handler, NULL, 0, on_done, NULL)));
}

static pmix_status_t push_bytes(const pmix_proc_t *target,
				pmix_byte_object_t bytes)
{
	return await_done(
		PMIx_IOF_push(target, 1, &bytes, NULL, 0, on_done, NULL));
}

static void push(char *text)
{
	static char bytes[PUSH_SIZE];
	pmix_proc_t target = take_whom(&text);
	pmix_status_t status = PMIX_SUCCESS;
	FILE *file = fopen(text, "re");
	size_t size;

	if (!file)
		err(EXIT_FAILURE, "%s", text);
	while (status == PMIX_SUCCESS &&
	       (size = fread(bytes, 1, sizeof(bytes), file)))
		status = push_bytes(&target,
				    (pmix_byte_object_t){ bytes, size });
	fclose(file);
	check("push", status);
}

static void close_input(char *text)
{
	pmix_proc_t target = take_whom(&text);

	check("close", push_bytes(&target, (pmix_byte_object_t){ 0 }));
}

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static int compare(const void *a, const void *b)
{
	return (*(const long *)a > *(const long *)b) -
	       (*(const long *)a < *(const long *)b);
}

static void fence(char *text)
{
	size_t count = strtoul(text, NULL, 10);
	long *times = calloc(count, sizeof(*times));

	for (size_t i = 0; i < count; i++) {
		long start = now_us();

		check("fence", PMIx_Fence(NULL, 0, NULL, 0));
		times[i] = now_us() - start;
	}
	qsort(times, count, sizeof(*times), compare);
	if (count > 1 && !self.rank)
		printf("fences: median %ld us, longest %ld us\n",
		       times[count / 2], times[count - 1]);
	free(times);
}

static void spawn(char *text)
{
	int count = (int)strtol(strsep(&text, ","), NULL, 10);
	char *argv[] = { "sh", "-c", text, NULL };
	pmix_app_t app = { .cmd = "sh", .argv = argv, .maxprocs = count };

	check("spawn", PMIx_Spawn(NULL, 0, &app, 1, child));
}

static void list_steps(char *unused)
{
	pmix_query_t query = { .keys = (char *[]){ PMIX_QUERY_NAMESPACES,
						   NULL } };
	pmix_info_t *answers = NULL;
	size_t count = 0;

	check("steps", PMIx_Query_info(&query, 1, &answers, &count));
	if (count && answers->value.type == PMIX_STRING)
		puts(answers->value.data.string);
}

static void run(char *text)
{
	if (system(text)) /* NOLINT(cert-env33-c): the test's own words */
		errx(EXIT_FAILURE, "%s has failed", text);
}

static void init(char *unused)
{
	if (PMIx_Init(&self, NULL, 0) != PMIX_SUCCESS)
		errx(EXIT_FAILURE, "PMIx_Init has failed");
}

static void init_tool(char *uri)
{
	pmix_info_t info = { 0 };
	pmix_status_t status;

	is_tool = true;
	if (uri)
		PMIx_Info_load(&info, PMIX_SERVER_URI, uri, PMIX_STRING);
	status = PMIx_tool_init(&self, uri ? &info : NULL, uri ? 1 : 0);
	if (status != PMIX_SUCCESS)
		errx(EXIT_FAILURE, "PMIx_tool_init: %s",
		     PMIx_Error_string(status));
}

static const struct action {
	const char *name;
	void (*play)(char *text);
} actions[] = {
	{ "close", close_input }, { "ends", await_ends },
	{ "fence", fence },	  { "init", init },
	{ "pull", pull },	  { "push", push },
	{ "run", run },		  { "spawn", spawn },
	{ "steps", list_steps },  { "stop", stop },
	{ "tool", init_tool },	  { NULL, NULL },
};

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	sem_init(&ended, 0, 0);
	sem_init(&registered, 0, 0);
	for (int i = 1; i < argc; i++) {
		char *text = argv[i];
		const char *name = strsep(&text, "=");
		const struct action *action = actions;

		while (action->name && strcmp(action->name, name))
			action++;
		if (!action->name)
			errx(EXIT_FAILURE, "no action is called %s", name);
		action->play(text);
	}
	check("finalize",
	      is_tool ? PMIx_tool_finalize() : PMIx_Finalize(NULL, 0));
	return EXIT_SUCCESS;
}
