#include "server/pmix/release.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "common/number.h"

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

/* No errno would do: each one ends the listener of some release. */
OVERRIDES_LIBC int accept(int fd, __SOCKADDR_ARG addr, socklen_t *addr_len)
{
	int connection;

	if (read(fd, &connection, sizeof(connection)) != sizeof(connection))
		err(EXIT_FAILURE, "cannot pass a connection to libpmix");
	return connection;
}

/* 4.2's listener would wake every 2 s. A pipe tells it when to stop. */
OVERRIDES_LIBC int select(int nfds, fd_set *readfds, fd_set *writefds,
			  fd_set *exceptfds, struct timeval *timeout)
{
	struct timespec limit;

	if (timeout)
		TIMEVAL_TO_TIMESPEC(timeout, &limit);
	return pselect(nfds, readfds, writefds, exceptfds,
		       timeout && !readfds ? &limit : NULL, NULL);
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
	/* In MiB. 6.1 would stop at 32, and takes 0 for nothing at all. */
	setenv("PMIX_MCA_ptl_base_max_msg_size", "4096", 1);
}

/* The client then prints its text itself. */
static void refuse_log(const pmix_proc_t *client, const pmix_info_t data[],
		       size_t count, const pmix_info_t directives[],
		       size_t directive_count, pmix_op_cbfunc_t done,
		       void *context)
{
	done(PMIX_ERR_NOT_AVAILABLE, context);
}

void libpmix_start(const pmix_server_module_t *upcalls, const struct job *job,
		   hwloc_topology_t topology)
{
	char *name =
		must_format(SERVER_NAMESPACE_FORMAT, job->job_id, job->step_id);
	char source[] = "hwloc:" HWLOC_VERSION;
	pmix_topology_t known = { .source = source, .topology = topology };
	/*
	 * All releases have one soname, and each copies as many callbacks as it
	 * knows of, which may be more than our header does.
	 */
	pmix_server_module_t padded[2] = { *upcalls };
	pmix_info_t info[7];

	if (pipe2(admitted, O_CLOEXEC))
		err(EXIT_FAILURE, "cannot make a pipe");
	set_parameters();
	/* Older ones refuse by themselves. 6.1 would write it, and crash. */
	if (strverscmp(PMIx_Get_version(), "OpenPMIx 6.1") >= 0)
		padded[0].log = refuse_log;
	memset(info, 0, sizeof(info));
	PMIx_Info_load(&info[0], PMIX_SERVER_NSPACE, name, PMIX_STRING);
	PMIx_Info_load(&info[1], PMIX_SERVER_RANK, &job->node, PMIX_PROC_RANK);
	PMIx_Info_load(&info[2], PMIX_HOSTNAME,
		       job->layout.nodes[job->node].name, PMIX_STRING);
	PMIx_Info_load(&info[3], PMIX_SERVER_TMPDIR, job->scratch, PMIX_STRING);
	PMIx_Info_load(&info[4], PMIX_HOSTNAME_KEEP_FQDN, NULL, PMIX_BOOL);
	/* 4.2 would print what it forwards, and crash. */
	PMIx_Info_load(&info[5], PMIX_IOF_LOCAL_OUTPUT, &(bool){ false },
		       PMIX_BOOL);
	/* Loading it would make a copy, which libpmix does not keep. */
	PMIX_LOAD_KEY(info[6].key, PMIX_TOPOLOGY2);
	info[6].value =
		(pmix_value_t){ .type = PMIX_TOPO, .data.topo = &known };

	libpmix_check(PMIx_server_init(padded, info, COUNT_OF(info)), "start");
	for (size_t i = 0; i + 1 < COUNT_OF(info); i++)
		PMIX_INFO_DESTRUCT(&info[i]);
	free(name);
}

/* A greeting's body starts with the security module and its credential. */
static int take_client_kind(struct reader *bytes)
{
	const uint8_t *kind;

	take_string(bytes);
	take_bytes(bytes, take_u32(bytes));
	kind = take_bytes(bytes, 1);
	return kind ? *kind : -1;
}

enum greeting_result libpmix_read_greeting(struct reader bytes,
					   const char *nspace, uint32_t *rank,
					   size_t *size)
{
	struct libpmix_header header;
	const void *raw = take_bytes(&bytes, sizeof(header));
	int kind;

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
	kind = take_client_kind(&bytes);
	if (kind == PEER_TOOL_NEEDS_ID)
		return GREETING_OF_NEW_TOOL;
	/* Its uid and gid. */
	if (kind == PEER_TOOL_CLIENT)
		take_u64(&bytes);
	else if (kind != PEER_SIMPLE_CLIENT)
		return GREETING_FOREIGN;
	if (strcmp(take_string(&bytes), nspace))
		return GREETING_FOREIGN;
	*rank = take_u32(&bytes);
	if (bytes.failed)
		return GREETING_FOREIGN;
	return kind == PEER_TOOL_CLIENT ? GREETING_OF_TOOL : GREETING_WHOLE;
}

/* The client's namespace, rank and release come before its encoding's name. */
static const char *take_release(struct reader *greeting)
{
	int kind;

	take_bytes(greeting, sizeof(struct libpmix_header));
	kind = take_client_kind(greeting);
	if (kind != PEER_SIMPLE_CLIENT)
		take_u64(greeting);
	if (kind != PEER_TOOL_NEEDS_ID) {
		take_string(greeting);
		take_u32(greeting);
	}
	return take_string(greeting);
}

enum libpmix_encoding libpmix_read_encoding(struct reader greeting)
{
	take_release(&greeting);
	return strcmp(take_string(&greeting), "v4") < 0 ? ENCODING_UP_TO_3
							: ENCODING_FROM_4;
}

uint32_t libpmix_read_release(struct reader greeting)
{
	const char *text = take_release(&greeting);
	uint32_t parts[3] = { 0 };

	for (size_t i = 0; i < COUNT_OF(parts) && scan_u32(&text, &parts[i]);
	     i++)
		text += *text == '.';
	return RELEASE(parts[0], parts[1], parts[2]);
}

/* A status and an index. A tool gets two statuses, and names with ranks. */
size_t libpmix_welcome_size(enum greeting_result greeting)
{
	size_t names = (greeting == GREETING_OF_TOOL) +
		       2 * (greeting == GREETING_OF_NEW_TOOL);

	return 2 * sizeof(uint32_t) +
	       names * (sizeof(pmix_nspace_t) + sizeof(uint32_t));
}
