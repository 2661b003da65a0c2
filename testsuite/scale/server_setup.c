/*
 * server_setup SERVER pmi|pmix NODES RANKS_EACH: starts the real server as the
 * plugin would, for the last node of such a step, and is that node's first
 * rank. Prints what the server has used by the time that the rank knows the
 * step's layout, and what the rank has.
 */
#include <err.h>
#include <fcntl.h>
#include <pmix.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/job.h"
#include "common/network.h"
#include "common/number.h"
#include "net/ports.h"
#include "server/scratch.h"

enum {
	JOB_ID = 7,
	STEP_ID = 3,
	/* Above all that the server is handed. */
	SPARE_FDS = 900,
	RANKS_EACH_MAX = SPARE_FDS - SERVER_FD_FIRST_CHANNEL,
	PATIENCE_S = 900,
};

static uint32_t node_count, ranks_each;

static int write_job(const char *scratch)
{
	uint32_t *numbers = must_calloc(ranks_each, sizeof(*numbers));
	struct rankset *cpus = must_calloc(ranks_each, sizeof(*cpus));
	struct blob *encoded = blob_create();
	char name[16];
	int fd;

	for (uint32_t task = 0; task < ranks_each; task++)
		numbers[task] = getpid();
	job_encode(&(struct job){ .job_id = JOB_ID,
				  .step_id = STEP_ID,
				  .node = node_count - 1,
				  .silence_limit_s = PATIENCE_S,
				  .scratch = scratch,
				  .working_dir = "/",
				  .command = "a.out",
				  .multi_prog = "",
				  .task_count = ranks_each,
				  .pids = numbers,
				  .cpus = cpus },
		   encoded);
	layout_encode_counts(encoded, node_count, node_count * ranks_each);
	for (uint32_t node = 0; node < node_count; node++) {
		for (uint32_t task = 0; task < ranks_each; task++)
			numbers[task] = node * ranks_each + task;
		snprintf(name, sizeof(name), "n%u", node);
		layout_encode_node(
			encoded,
			&(struct layout_node){ name, numbers, ranks_each });
	}
	fd = blob_to_file(encoded);
	blob_drop(encoded);
	free(cpus);
	free(numbers);
	return fd;
}

static void hand_to_server(int fd, int number)
{
	if (dup2(fd, number) < 0 || fcntl(number, F_SETFD, 0))
		err(1, "cannot hand the server descriptor %d", number);
	if (fd != number)
		close(fd);
}

/* Returns our end. */
static int connect_to_server(int number)
{
	int pair[2], ours;

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair))
		err(1, "cannot make a socket pair");
	ours = fcntl(pair[0], F_DUPFD_CLOEXEC, SPARE_FDS);
	close(pair[0]);
	fcntl(pair[1], F_SETFL, O_NONBLOCK);
	hand_to_server(pair[1], number);
	return ours;
}

static pid_t start_server(const char *path)
{
	pid_t pid = fork();

	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	execl(path, path, must_format("%u", getuid()),
	      must_format("%u", getgid()), NULL);
	err(1, "cannot run %s", path);
}

static void be_pmi_rank(int channel)
{
	FILE *replies = fdopen(channel, "r");
	char line[2048], *mapping = must_format("(vector,(0,%u,%u))",
						node_count, ranks_each);

	dprintf(channel,
		"cmd=init pmi_version=1 pmi_subversion=1\n"
		"cmd=get kvsname=" NAMESPACE_FORMAT
		" key=PMI_process_mapping\n",
		JOB_ID, STEP_ID);
	for (int i = 0; i < 2; i++)
		if (!fgets(line, sizeof(line), replies))
			errx(1, "the server has not answered");
	if (!strstr(line, mapping))
		errx(1, "the mapping is wrong: %s", line);
	free(mapping);
}

static void set_variable(const char *name, char *value)
{
	setenv(name, value, 1);
	free(value);
}

static pmix_value_t *get(pmix_proc_t proc, pmix_rank_t rank, const char *key)
{
	pmix_value_t *value;

	proc.rank = rank;
	if (PMIx_Get(&proc, key, NULL, 0, &value))
		errx(1, "cannot get %s", key);
	return value;
}

static void be_pmix_rank(uint16_t port)
{
	pmix_proc_t self;

	set_variable("PMIX_SERVER_URI41",
		     must_format(SERVER_NAMESPACE_FORMAT
				 ".%u;tcp4://127.0.0.1:%u",
				 JOB_ID, STEP_ID, node_count - 1, port));
	set_variable("PMIX_NAMESPACE",
		     must_format(NAMESPACE_FORMAT, JOB_ID, STEP_ID));
	set_variable("PMIX_RANK",
		     must_format("%u", (node_count - 1) * ranks_each));
	set_variable("PMIX_HOSTNAME", must_format("n%u", node_count - 1));
	set_variable("PMIX_MCA_ptl_base_handshake_wait_time",
		     must_format("%u", PATIENCE_S));
	setenv("PMIX_MCA_ptl_base_max_msg_size", "4096", 1);
	setenv("PMIX_SECURITY_MODE", "native", 1);
	setenv("PMIX_GDS_MODULE", "hash", 1);
	setenv("PMIX_BFROP_BUFFER_TYPE", "PMIX_BFROP_BUFFER_NON_DESC", 1);
	if (PMIx_Init(&self, NULL, 0))
		errx(1, "PMIx_Init has failed");
	if (get(self, PMIX_RANK_WILDCARD, PMIX_JOB_SIZE)->data.uint32 !=
		    node_count * ranks_each ||
	    strncmp(get(self, PMIX_RANK_WILDCARD, PMIX_NODE_LIST)->data.string,
		    "n0,", 3) ||
	    get(self, self.rank + ranks_each - 1, PMIX_LOCAL_RANK)
			    ->data.uint16 != ranks_each - 1)
		errx(1, "the layout is wrong");
}

static void print_usage(const char *who, const struct rusage *usage)
{
	printf("%s_ms=%ld %s_mib=%ld ", who,
	       (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * 1000 +
		       (usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) /
			       1000,
	       who, usage->ru_maxrss / 1024);
}

int main(int argc, char **argv)
{
	char folder[] = "/tmp/wireup-scale.XXXXXX";
	struct sockaddr_storage address;
	struct rusage usage;
	int channel = -1;
	pid_t server;

	if (argc != 5 || !parse_u32(argv[3], &node_count) || !node_count ||
	    !parse_u32(argv[4], &ranks_each) || !ranks_each ||
	    ranks_each > RANKS_EACH_MAX)
		errx(2, "usage: server_setup SERVER pmi|pmix NODES RANKS_EACH");
	if (!mkdtemp(folder))
		err(1, "cannot make %s", folder);
	alarm(PATIENCE_S);
	connect_to_server(SERVER_FD_PLUGIN);
	hand_to_server(write_job(must_format("%s/step", folder)),
		       SERVER_FD_JOB);
	hand_to_server(listen_on_loopback(&address), SERVER_FD_PMIX_LISTENER);
	for (uint32_t task = ranks_each; task--;)
		channel =
			connect_to_server(SERVER_FD_FIRST_CHANNEL + (int)task);
	server = start_server(argv[1]);
	close_range(SERVER_FD_PLUGIN, SPARE_FDS - 1, 0);
	if (strcmp(argv[2], "pmix"))
		be_pmi_rank(channel);
	else
		be_pmix_rank(address_port(&address));
	getrusage(RUSAGE_SELF, &usage);
	print_usage("rank", &usage);
	kill(server, SIGKILL);
	wait4(server, NULL, 0, &usage);
	print_usage("server", &usage);
	putchar('\n');
	scratch_remove(folder);
	fflush(stdout);
	/* libpmix's thread may be busy with the server's loss. */
	_exit(0);
}
