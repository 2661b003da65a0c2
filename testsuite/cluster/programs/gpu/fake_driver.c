/*
 * Stands in for libcuda.so.1, and is stricter. A load or store at a device's
 * address crashes. A copy happens only after it has been waited for, or asked
 * about several times. Misuse aborts. At exit it prints what it has done.
 *
 * FAKE_CUDA=no-ipc refuses handles, and FAKE_CUDA=broken fails large copies.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utlist.h>

#include "gaspi/gpu/driver.h"

#define DEVICE_SIZE (1UL << 30)
#define HEAD_SIZE 65536
#define LARGE 65536

enum {
	INVALID_VALUE = 1,
	OUT_OF_MEMORY = 2,
	INVALID_CONTEXT = 201,
	LAUNCH_FAILED = 719,
};

#define DEMAND(condition)                                                      \
	((condition) ? (void)0                                                 \
		     : (fputs("fake driver: not " #condition "\n", stderr),    \
			abort()))

#define DECLARE(name, symbol, ...)                                             \
	__attribute__((visibility("default"))) int symbol(__VA_ARGS__);
DRIVER_CALLS(DECLARE)

/* Its file starts with the number of other processes that have mapped it. */
struct allocation {
	char *address;
	size_t size;
	int fd;
	atomic_int *importers;
	bool is_imported;
	struct allocation *next;
};

struct handle {
	pid_t owner;
	int fd;
	size_t size;
};

struct job {
	char *to;
	const char *from;
	size_t size;
	struct job *prev, *next;
};

struct cu_stream {
	struct job *jobs;
	unsigned long queued, done;
	bool is_broken;
};

struct cu_event {
	struct cu_stream *stream;
	unsigned long after;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct allocation *allocations;
static _Thread_local int contexts;
static atomic_int held, imports, pinned, most_pending;

static bool is_mode(const char *mode)
{
	const char *set = getenv("FAKE_CUDA");

	return set && !strcmp(set, mode);
}

__attribute__((destructor)) static void report(void)
{
	printf("fake driver: %d held, %d imports, %d pinned, %d pending\n",
	       held, imports, pinned, most_pending);
}

static struct allocation *find(const char *address)
{
	struct allocation *found;

	pthread_mutex_lock(&lock);
	LL_FOREACH(allocations, found)
		if (address >= found->address &&
		    address < found->address + found->size)
			break;
	pthread_mutex_unlock(&lock);
	return found;
}

/* Where the bytes really are. */
static char *reach(const char *address, size_t size)
{
	struct allocation *found = find(address);
	size_t offset;

	if (!found)
		return (char *)address;
	offset = address - found->address;
	DEMAND(size <= found->size - offset);
	return (char *)found->importers + HEAD_SIZE + offset;
}

static void *map(int fd, size_t size, bool is_imported)
{
	struct allocation *new = calloc(1, sizeof(*new));

	DEMAND(contexts && new &&fd >= 0);
	*new = (struct allocation){
		mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
		size,
		fd,
		mmap(NULL, HEAD_SIZE + size, PROT_READ | PROT_WRITE, MAP_SHARED,
		     fd, 0),
		is_imported,
		NULL,
	};
	*new->importers += is_imported;
	pthread_mutex_lock(&lock);
	LL_PREPEND(allocations, new);
	pthread_mutex_unlock(&lock);
	held++;
	return new->address;
}

static int unmap(void *address, bool is_imported)
{
	struct allocation *old = find(address);

	DEMAND(contexts && old && old->address == address);
	DEMAND(old->is_imported == is_imported);
	DEMAND(is_imported || !*old->importers);
	*old->importers -= is_imported;
	pthread_mutex_lock(&lock);
	LL_DELETE(allocations, old);
	pthread_mutex_unlock(&lock);
	munmap(old->address, old->size);
	munmap(old->importers, HEAD_SIZE + old->size);
	close(old->fd);
	free(old);
	held--;
	return 0;
}

static void *make(size_t size)
{
	void *made = calloc(1, size);

	DEMAND(contexts && made);
	held++;
	return made;
}

static int unmake(void *made)
{
	DEMAND(contexts);
	free(made);
	held--;
	return 0;
}

int cuInit(unsigned int flags)
{
	return 0;
}

int cuGetErrorString(int error, const char **text)
{
	*text = error == OUT_OF_MEMORY ? "out of memory" : "a fake error";
	return 0;
}

int cuDeviceGetCount(int *count)
{
	*count = 1;
	return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
	*device = ordinal;
	return ordinal ? INVALID_VALUE : 0;
}

int cuCtxGetDevice(int *device)
{
	*device = 0;
	return contexts ? 0 : INVALID_CONTEXT;
}

int cuDevicePrimaryCtxRetain(struct cu_context **context, int device)
{
	*context = (struct cu_context *)&lock;
	held++;
	return 0;
}

int cuDevicePrimaryCtxRelease_v2(int device)
{
	held--;
	return 0;
}

int cuCtxPushCurrent_v2(struct cu_context *context)
{
	contexts++;
	return 0;
}

int cuCtxPopCurrent_v2(struct cu_context **context)
{
	DEMAND(contexts-- > 0);
	return 0;
}

int cuMemAlloc_v2(void **memory, size_t size)
{
	int fd;

	if (size > DEVICE_SIZE)
		return OUT_OF_MEMORY;
	fd = memfd_create("fake-device", MFD_CLOEXEC);
	DEMAND(!ftruncate(fd, HEAD_SIZE + size));
	*memory = map(fd, size, false);
	memset(reach(*memory, size), 0xdd, size);
	return 0;
}

int cuMemFree_v2(void *memory)
{
	return unmap(memory, false);
}

int cuMemHostAlloc(void **memory, size_t size, unsigned int flags)
{
	*memory = make(size);
	pinned++;
	return 0;
}

int cuMemFreeHost(void *memory)
{
	return unmake(memory);
}

int cuPointerGetAttribute(void *value, int attribute, const void *memory)
{
	struct allocation *found = find(memory);

	if (!found)
		return INVALID_VALUE;
	if (attribute == CU_ATTRIBUTE_RANGE_START)
		*(char **)value = found->address;
	else if (attribute == CU_ATTRIBUTE_RANGE_SIZE)
		*(size_t *)value = found->size;
	else if (attribute == CU_ATTRIBUTE_MEMORY_TYPE)
		*(unsigned int *)value = CU_MEMORY_OF_DEVICE;
	else
		*(int *)value = 0;
	return 0;
}

int cuPointerSetAttribute(const void *value, int attribute, void *memory)
{
	return 0;
}

int cuMemsetD8Async(void *memory, unsigned char byte, size_t size,
		    struct cu_stream *stream)
{
	memset(reach(memory, size), byte, size);
	return 0;
}

int cuMemcpyAsync(void *to, const void *from, size_t size,
		  struct cu_stream *stream)
{
	struct job *job = make(sizeof(*job));

	DEMAND(find(to) || find(from));
	*job = (struct job){ reach(to, size), reach(from, size), size, NULL,
			     NULL };
	pthread_mutex_lock(&lock);
	DL_APPEND(stream->jobs, job);
	if (++stream->queued - stream->done > (unsigned long)most_pending)
		most_pending = (int)(stream->queued - stream->done);
	pthread_mutex_unlock(&lock);
	return 0;
}

/* Does the next copy, if there is one. */
static bool work(struct cu_stream *stream)
{
	struct job *job;

	pthread_mutex_lock(&lock);
	job = stream->jobs;
	if (job) {
		stream->is_broken |= job->size > LARGE && is_mode("broken");
		if (!stream->is_broken)
			memmove(job->to, job->from, job->size);
		DL_DELETE(stream->jobs, job);
		unmake(job);
		stream->done++;
	}
	pthread_mutex_unlock(&lock);
	return job;
}

int cuStreamCreate(struct cu_stream **stream, unsigned int flags)
{
	DEMAND(flags == CU_STREAM_IS_NON_BLOCKING);
	*stream = make(sizeof(**stream));
	return 0;
}

int cuStreamSynchronize(struct cu_stream *stream)
{
	while (work(stream))
		;
	return stream->is_broken ? LAUNCH_FAILED : 0;
}

int cuStreamDestroy_v2(struct cu_stream *stream)
{
	DEMAND(!stream->jobs);
	return unmake(stream);
}

int cuEventCreate(struct cu_event **event, unsigned int flags)
{
	*event = make(sizeof(**event));
	return 0;
}

int cuEventRecord(struct cu_event *event, struct cu_stream *stream)
{
	*event = (struct cu_event){ stream, stream->queued };
	return 0;
}

int cuEventQuery(struct cu_event *event)
{
	static atomic_uint queries;
	struct cu_stream *stream = event->stream;

	if (++queries % 7 == 0)
		work(stream);
	if (stream->done < event->after)
		return CU_NOT_READY;
	return stream->is_broken ? LAUNCH_FAILED : 0;
}

int cuEventDestroy_v2(struct cu_event *event)
{
	return unmake(event);
}

int cuIpcGetMemHandle(struct cu_ipc_handle *handle, void *memory)
{
	struct allocation *found = find(memory);

	DEMAND(contexts && found && found->address == memory);
	memcpy(handle, &(struct handle){ getpid(), found->fd, found->size },
	       sizeof(struct handle));
	return 0;
}

int cuIpcOpenMemHandle_v2(void **memory, struct cu_ipc_handle handle,
			  unsigned int flags)
{
	struct handle theirs;
	char path[64];

	if (is_mode("no-ipc"))
		return INVALID_VALUE;
	memcpy(&theirs, &handle, sizeof(theirs));
	DEMAND(theirs.owner != getpid());
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", theirs.owner, theirs.fd);
	*memory = map(open(path, O_RDWR | O_CLOEXEC), theirs.size, true);
	imports++;
	return 0;
}

int cuIpcCloseMemHandle(void *memory)
{
	return unmap(memory, true);
}

int cuFlushGPUDirectRDMAWrites(int target, int scope)
{
	return 0;
}
