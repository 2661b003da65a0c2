#include "server/pmix/release.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
	GREETING_SIMPLE_CLIENT = 0,
};

/* A pipe of descriptor numbers. */
static int admitted[2];

/*
 * libpmix would take anybody's connection, believe the uid that it states, and
 * block until it speaks. It has no callback for that, but it calls these two in
 * place of libc's. Its listener thus becomes a queue that only the gate fills.
 */
OVERRIDES_LIBC int listen(int fd, int n)
{
	return dup3(admitted[0], fd, O_CLOEXEC) < 0 ? -1 : 0;
}

OVERRIDES_LIBC int accept(int fd, __SOCKADDR_ARG addr, socklen_t *addr_len)
{
	int connection;

	if (read(fd, &connection, sizeof(connection)) == sizeof(connection))
		return connection;
	/* Any other ends its listener. */
	errno = PMIX_VERSION_MAJOR < 5 ? ECONNABORTED : EAGAIN;
	return -1;
}

void libpmix_serve(int fd)
{
	if (write(admitted[1], &fd, sizeof(fd)) != sizeof(fd))
		close(fd);
}

void libpmix_check(pmix_status_t status, const char *what)
{
	if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
		errx(EXIT_FAILURE, "libpmix cannot %s: %s", what,
		     PMIx_Error_string(status));
}

static void set_parameters(void)
{
	/* Or the user's ~/.pmix would choose what the server loads. */
	setenv("HOME", "/", 1);
	/* Its clients need to share nothing but the network with the server. */
	setenv("PMIX_MCA_gds", "hash", 1);
	setenv("PMIX_MCA_psec", "native", 1);
	/*
	 * So that a fence within one node, too, is checked for missing ranks.
	 */
	setenv("PMIX_MCA_pmix_server_fence_localonly_opt", "0", 1);
}

void libpmix_start(pmix_server_module_t *upcalls, const struct job *job,
		   hwloc_topology_t topology)
{
	char *name =
		must_format(SERVER_NAMESPACE_FORMAT, job->job_id, job->step_id);
	char source[] = "hwloc:" HWLOC_VERSION;
	pmix_topology_t known = { .source = source, .topology = topology };
	pmix_info_t info[6];

	if (pipe2(admitted, O_CLOEXEC))
		err(EXIT_FAILURE, "cannot make a pipe");
	set_parameters();
	memset(info, 0, sizeof(info));
	PMIx_Info_load(&info[0], PMIX_SERVER_NSPACE, name, PMIX_STRING);
	PMIx_Info_load(&info[1], PMIX_SERVER_RANK, &job->node, PMIX_PROC_RANK);
	PMIx_Info_load(&info[2], PMIX_HOSTNAME,
		       job->layout.nodes[job->node].name, PMIX_STRING);
	PMIx_Info_load(&info[3], PMIX_SERVER_TMPDIR, job->scratch, PMIX_STRING);
	PMIx_Info_load(&info[4], PMIX_HOSTNAME_KEEP_FQDN, NULL, PMIX_BOOL);
	/* Loading it would make a copy, which libpmix does not keep. */
	PMIX_LOAD_KEY(info[5].key, PMIX_TOPOLOGY2);
	info[5].value =
		(pmix_value_t){ .type = PMIX_TOPO, .data.topo = &known };

	libpmix_check(PMIx_server_init(upcalls, info, COUNT_OF(info)), "start");
	for (size_t i = 0; i + 1 < COUNT_OF(info); i++)
		PMIX_INFO_DESTRUCT(&info[i]);
	free(name);
}

/*
 * After the header come the security module, its credential, the kind of peer,
 * and its identity.
 */
enum greeting_result libpmix_read_greeting(struct reader bytes,
					   const char *nspace, uint32_t *rank,
					   size_t *size)
{
	struct libpmix_header header;
	const void *raw = take_bytes(&bytes, sizeof(header));
	const uint8_t *kind;

	*size = sizeof(header);
	if (!raw)
		return GREETING_PARTIAL;
	memcpy(&header, raw, sizeof(header));
	*size += header.length;
	if (*size > GREETING_MAX)
		return GREETING_FOREIGN;
	if (bytes.size < header.length)
		return GREETING_PARTIAL;

	bytes.size = header.length;
	take_string(&bytes);
	take_bytes(&bytes, take_u32(&bytes));
	kind = take_bytes(&bytes, 1);
	if (!kind || *kind != GREETING_SIMPLE_CLIENT ||
	    strcmp(take_string(&bytes), nspace))
		return GREETING_FOREIGN;
	*rank = take_u32(&bytes);
	return bytes.failed ? GREETING_FOREIGN : GREETING_WHOLE;
}
