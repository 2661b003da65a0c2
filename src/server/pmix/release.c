#include "server/pmix/release.h"

#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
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
	/*
	 * So that a fence within one node, too, is checked for missing ranks.
	 */
	setenv("PMIX_MCA_pmix_server_fence_localonly_opt", "0", 1);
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

/*
 * PMIx_Data_unpack() cannot serve: from 6.1 on it waits for libpmix's thread,
 * which is the one that reads. Up to libpmix 3 a client sends numbers at their
 * full width, and later ones send seven bits a byte, the lowest first.
 */
struct body {
	struct reader bytes;
	bool full_width;
};

/* Each starts with a length of 1. */
static struct body body_of(struct reader bytes)
{
	return (struct body){ bytes, .full_width = bytes.size && !*bytes.data };
}

static uint64_t take_number(struct body *body, size_t width)
{
	uint64_t number = 0;

	for (size_t i = 0; i < sizeof(number); i++) {
		const uint8_t *byte = take_bytes(&body->bytes, 1);

		if (!byte)
			return 0;
		if (body->full_width)
			number = number << 8 | *byte;
		else
			number |= (uint64_t)(*byte & 0x7f) << 7 * i;
		if (body->full_width ? i + 1 == width : *byte < 0x80)
			break;
	}
	return number;
}

/*
 * One starts each item and each string. A short one's lowest bit is its sign.
 */
static uint64_t take_length(struct body *body)
{
	return take_number(body, sizeof(int32_t)) >> !body->full_width;
}

/* At full width, an int and a size_t come after the type that they map to. */
static uint64_t take_native(struct body *body, size_t width)
{
	if (body->full_width)
		take_number(body, sizeof(pmix_data_type_t));
	return take_number(body, width);
}

/* The room must be full of zeros, and one longer than the limit. */
static void take_text(struct body *body, char *room, size_t limit)
{
	uint64_t length = take_length(body);
	const void *text = take_bytes(&body->bytes, length);

	if (text && length)
		memcpy(room, text, MIN(length, limit));
}

static void take_fence(struct body *body, struct libpmix_request *request)
{
	take_length(body);
	take_native(body, sizeof(size_t));
	request->proc_count = take_length(body);
	if (request->proc_count > body->bytes.size / 2) {
		body->bytes.failed = true;
		return;
	}
	request->procs = must_calloc(request->proc_count, sizeof(pmix_proc_t));
	for (size_t i = 0; i < request->proc_count; i++) {
		take_text(body, request->procs[i].nspace, PMIX_MAX_NSLEN);
		request->procs[i].rank = take_number(body, sizeof(pmix_rank_t));
	}
}

static void take_asked(struct body *body, pmix_proc_t *proc)
{
	take_length(body);
	take_text(body, proc->nspace, PMIX_MAX_NSLEN);
	take_length(body);
	proc->rank = take_number(body, sizeof(pmix_rank_t));
}

static void take_get(struct body *body, struct libpmix_request *request)
{
	request->proc_count = 1;
	request->procs = must_calloc(1, sizeof(pmix_proc_t));
	take_asked(body, request->procs);
}

/*
 * Whether a flag or a number is there, and not 0. It is found by its key,
 * because those before it may be of any of libpmix's many types.
 */
static bool has_directive(struct body body, const char *key)
{
	const uint8_t *found =
		memmem(body.bytes.data, body.bytes.size, key, strlen(key) + 1);
	const uint8_t *flag;

	if (!found)
		return false;
	take_bytes(&body.bytes, found - body.bytes.data);
	take_string(&body.bytes);
	take_number(&body, sizeof(pmix_info_directives_t));
	switch (take_number(&body, sizeof(pmix_data_type_t))) {
	case PMIX_UNDEF:
		return !body.bytes.failed;
	case PMIX_BOOL:
		flag = take_bytes(&body.bytes, 1);
		return flag && *flag;
	case PMIX_INT:
	case PMIX_UINT:
		return take_native(&body, sizeof(int));
	default:
		return take_number(&body, sizeof(uint32_t));
	}
}

struct libpmix_request libpmix_read_request(struct reader bytes)
{
	struct body body = body_of(bytes);
	struct libpmix_request request = { 0 };
	const uint8_t *command;

	take_length(&body);
	command = take_bytes(&body.bytes, 1);
	if (command &&
	    (*command == COMMAND_FENCE || *command == COMMAND_CONNECT ||
	     *command == COMMAND_DISCONNECT))
		take_fence(&body, &request);
	else if (command && *command == COMMAND_GET)
		take_get(&body, &request);
	else if (!command || *command != COMMAND_COMMIT)
		return request;
	if (body.bytes.failed) {
		free(request.procs);
		return (struct libpmix_request){ 0 };
	}
	request.command = *command;
	if (request.command == COMMAND_COMMIT)
		return request;
	request.has_timeout = has_directive(body, PMIX_TIMEOUT);
	request.immediate = has_directive(body, PMIX_IMMEDIATE);
	return request;
}

static bool take_patience(struct body *body)
{
	pmix_key_t key = "";

	take_text(body, key, PMIX_MAX_KEYLEN);
	take_number(body, sizeof(pmix_info_directives_t));
	if (take_number(body, sizeof(pmix_data_type_t)) != PMIX_UNDEF)
		take_number(body, sizeof(uint32_t));
	return !strcmp(key, PMIX_TIMEOUT) || !strcmp(key, PMIX_IMMEDIATE) ||
	       !strcmp(key, PMIX_OPTIONAL);
}

bool libpmix_read_plain_get(struct reader bytes, struct libpmix_get *get)
{
	struct body body = body_of(bytes);
	uint64_t directives;

	take_length(&body);
	if (body.full_width || take_number(&body, 1) != COMMAND_GET)
		return false;
	memset(get, 0, sizeof(*get));
	take_asked(&body, &get->proc);
	take_length(&body);
	directives = take_number(&body, sizeof(size_t));
	if (directives)
		take_length(&body);
	for (; directives; directives--)
		if (!take_patience(&body))
			return false;
	take_length(&body);
	take_text(&body, get->key, PMIX_MAX_KEYLEN);
	return !body.bytes.failed && !body.bytes.size && *get->key &&
	       strncmp(get->key, "pmix", strlen("pmix")) != 0;
}

void libpmix_mend_refresh(uint8_t *body, size_t size, const struct job *job)
{
	uint8_t *key = memmem(body, size, PMIX_GET_REFRESH_CACHE,
			      sizeof(PMIX_GET_REFRESH_CACHE));
	struct libpmix_request request;
	char *name;

	if (!key)
		return;
	request = libpmix_read_request(reader_of(body, size));
	name = must_format(NAMESPACE_FORMAT, job->job_id, job->step_id);
	if (request.command == COMMAND_GET &&
	    !strcmp(request.procs->nspace, name) &&
	    request.procs->rank < job->layout.rank_count &&
	    job->layout.node_of[request.procs->rank] == job->node)
		*key = '_';
	free(request.procs);
	free(name);
}

static void put_number(struct blob *body, uint64_t number)
{
	do {
		uint8_t byte = (number & 0x7f) | (number > 0x7f) << 7;

		blob_put(body, &byte, 1);
	} while (number >>= 7);
}

static void put_length(struct blob *body, size_t length)
{
	put_number(body, length << 1);
}

static void put_one_number(struct blob *body, uint64_t number)
{
	put_length(body, 1);
	put_number(body, number);
}

static void put_one_text(struct blob *body, const char *text)
{
	put_length(body, 1);
	put_length(body, strlen(text) + 1);
	blob_put_string(body, text);
}

struct blob *libpmix_write_immediate_get(const struct libpmix_get *get)
{
	struct blob *body = blob_create();

	put_one_number(body, COMMAND_GET);
	put_one_text(body, get->proc.nspace);
	put_one_number(body, get->proc.rank);
	put_one_number(body, 1);
	/* That one directive: its key, its flags, its type and its value. */
	put_one_text(body, PMIX_IMMEDIATE);
	put_number(body, 0);
	put_number(body, PMIX_BOOL);
	put_number(body, true);
	put_one_text(body, get->key);
	return body;
}

struct blob *libpmix_write_rank_data(const char *nspace, uint32_t rank,
				     struct reader packed)
{
	struct blob *proc = blob_create(), *data = blob_create();

	put_one_text(proc, nspace);
	put_number(proc, rank);
	put_one_number(data, proc->size + packed.size);
	blob_put(data, proc->data, proc->size);
	blob_put(data, packed.data, packed.size);
	blob_drop(proc);
	return data;
}

static bool take_success(struct body *body)
{
	return take_length(body) == 1 &&
	       take_number(body, sizeof(pmix_status_t)) == PMIX_SUCCESS &&
	       !body->bytes.failed;
}

struct reader libpmix_read_get_reply(const struct iovec *reply)
{
	struct body body = body_of(reader_of(reply->iov_base, reply->iov_len));

	return take_success(&body) ? body.bytes : reader_of(NULL, 0);
}

bool libpmix_says_success(const struct iovec *reply)
{
	struct body body = body_of(reader_of(reply->iov_base, reply->iov_len));

	return take_success(&body);
}

void libpmix_deny_success(const struct iovec *reply, pmix_status_t error)
{
	uint8_t *bytes = reply->iov_base;
	uint32_t full = htonl(error);

	if (!libpmix_says_success(reply))
		return;
	if (body_of(reader_of(bytes, reply->iov_len)).full_width)
		memcpy(bytes + sizeof(int32_t), &full, sizeof(full));
	else
		bytes[1] = ~error << 1 | 1;
}
