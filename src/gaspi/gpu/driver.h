/*
 * The part of CUDA's driver API that we use, loaded at run time so that neither
 * the build nor a host program needs CUDA. All of it is in CUDA 11.3.
 */
#ifndef WIREUP_GASPI_GPU_DRIVER_H
#define WIREUP_GASPI_GPU_DRIVER_H

#include <stdbool.h>
#include <stddef.h>

/* CUDA has only 64-bit hosts, which pass its integer addresses as pointers. */

enum {
	CU_NOT_READY = 600,

	CU_ATTRIBUTE_MEMORY_TYPE = 2,
	CU_ATTRIBUTE_SYNC_MEMOPS = 6,
	CU_ATTRIBUTE_DEVICE_ORDINAL = 9,
	CU_ATTRIBUTE_RANGE_START = 11,
	CU_ATTRIBUTE_RANGE_SIZE = 12,
	CU_MEMORY_OF_DEVICE = 2,

	CU_STREAM_IS_NON_BLOCKING = 1,
	CU_EVENT_IS_UNTIMED = 2,
	CU_PINNED_FOR_ALL_CONTEXTS = 1,
	CU_IPC_ENABLES_PEER_ACCESS = 1,
	CU_FLUSH_CURRENT_CONTEXT = 0,
	CU_FLUSH_TO_OWNER = 100,
};

struct cu_context;
struct cu_stream;
struct cu_event;

struct cu_ipc_handle {
	char bytes[64];
};

/* X(our name, the symbol, the parameters). Each returns 0 or an error. */
#define DRIVER_CALLS(X)                                                        \
	X(init, cuInit, unsigned int flags)                                    \
	X(error_text, cuGetErrorString, int error, const char **text)          \
	X(device_count, cuDeviceGetCount, int *count)                          \
	X(device_get, cuDeviceGet, int *device, int ordinal)                   \
	X(current_device, cuCtxGetDevice, int *device)                         \
	X(retain, cuDevicePrimaryCtxRetain, struct cu_context **, int device)  \
	X(release, cuDevicePrimaryCtxRelease_v2, int device)                   \
	X(push, cuCtxPushCurrent_v2, struct cu_context *)                      \
	X(pop, cuCtxPopCurrent_v2, struct cu_context **)                       \
	X(allocate, cuMemAlloc_v2, void **memory, size_t size)                 \
	X(free, cuMemFree_v2, void *memory)                                    \
	X(allocate_pinned, cuMemHostAlloc, void **memory, size_t size,         \
	  unsigned int flags)                                                  \
	X(free_pinned, cuMemFreeHost, void *memory)                            \
	X(get_attribute, cuPointerGetAttribute, void *value, int attribute,    \
	  const void *memory)                                                  \
	X(set_attribute, cuPointerSetAttribute, const void *value,             \
	  int attribute, void *memory)                                         \
	X(fill, cuMemsetD8Async, void *memory, unsigned char byte,             \
	  size_t size, struct cu_stream *)                                     \
	X(copy, cuMemcpyAsync, void *to, const void *from, size_t size,        \
	  struct cu_stream *)                                                  \
	X(stream_create, cuStreamCreate, struct cu_stream **,                  \
	  unsigned int flags)                                                  \
	X(stream_wait, cuStreamSynchronize, struct cu_stream *)                \
	X(stream_destroy, cuStreamDestroy_v2, struct cu_stream *)              \
	X(event_create, cuEventCreate, struct cu_event **, unsigned int flags) \
	X(event_record, cuEventRecord, struct cu_event *, struct cu_stream *)  \
	X(event_query, cuEventQuery, struct cu_event *)                        \
	X(event_destroy, cuEventDestroy_v2, struct cu_event *)                 \
	X(ipc_export, cuIpcGetMemHandle, struct cu_ipc_handle *, void *memory) \
	X(ipc_open, cuIpcOpenMemHandle_v2, void **memory,                      \
	  struct cu_ipc_handle, unsigned int flags)                            \
	X(ipc_close, cuIpcCloseMemHandle, void *memory)                        \
	X(flush_rdma, cuFlushGPUDirectRDMAWrites, int target, int scope)

#define DRIVER_MEMBER(name, symbol, ...) int (*name)(__VA_ARGS__);

struct driver {
	DRIVER_CALLS(DRIVER_MEMBER)
};

/* Valid once one of the next two has returned true. */
extern struct driver driver;

/* Loads and starts it, or says why it cannot. */
bool driver_start(void);
/* Whether the program has loaded it. Neither loads nor starts it. */
bool driver_is_loaded(void);

/* Takes a call's result. After an error it says "cannot ACTION: ...". */
bool driver_check(int result, const char *action);

#endif
