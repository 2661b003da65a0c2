/*
 * The types and constants of GASPI. Names, widths and values are those that
 * programs written for GPI-2 rely on, and the Fortran modules repeat them.
 */
#ifndef WIREUP_GASPI_TYPES_H
#define WIREUP_GASPI_TYPES_H

/* What every call returns. gaspi_error_str puts it into words. */
typedef enum {
	GASPI_SUCCESS = 0,
	GASPI_ERROR = -1, /* none of the causes below, such as a dead peer */

	/* Not yet: make the same call again. */
	GASPI_TIMEOUT = 1,
	GASPI_QUEUE_FULL = 23, /* after gaspi_wait */

	/* A call out of turn. */
	GASPI_ERR_NOINIT = 6,
	GASPI_ERR_INITED = 7,
	GASPI_ERR_ACTIVE_COLL = 25, /* the group is in another collective */

	/* A bad argument. */
	GASPI_ERR_CONFIG = 5,
	GASPI_ERR_NULLPTR = 8,
	GASPI_ERR_INV_RANK = 12,
	GASPI_ERR_INV_GROUP = 11,
	GASPI_ERR_INV_QUEUE = 13,
	GASPI_ERR_INV_SEG = 10,
	GASPI_ERR_INV_SEGSIZE = 9,
	GASPI_ERR_INV_LOC_OFF = 14,
	GASPI_ERR_INV_REM_OFF = 15,
	GASPI_ERR_UNALIGN_OFF = 24,
	GASPI_ERR_INV_COMMSIZE = 16,
	GASPI_ERR_INV_SIZE = 20,
	GASPI_ERR_INV_NUM = 19,
	GASPI_ERR_INV_NOTIF_ID = 18,
	GASPI_ERR_INV_NOTIF_VAL = 17,

	/* Something ran out. */
	GASPI_ERR_MEMALLOC = 28,
	GASPI_ERR_EMFILE = 2, /* file descriptors */
	GASPI_ERR_MANY_SEG = 21,
	GASPI_ERR_MANY_GRP = 22,

	/* The surroundings. */
	GASPI_ERR_ENV = 3,     /* not started as a rank of a step */
	GASPI_ERR_DEVICE = 26, /* the network or a GPU */
	GASPI_ERR_SN = 27,     /* the channel for set-up */
	GASPI_ERR_SN_PORT = 4
} gaspi_return_t;

/* Other names of C's own types. */
typedef char gaspi_char;
typedef short gaspi_short;
typedef int gaspi_int;
typedef long gaspi_long;
typedef unsigned char gaspi_uchar;
typedef unsigned short gaspi_ushort;
typedef unsigned int gaspi_uint;
typedef unsigned long gaspi_ulong;
typedef float gaspi_float;
typedef double gaspi_double;
typedef char *gaspi_string_t;
typedef void *gaspi_pointer_t;

typedef unsigned int gaspi_number_t; /* a count of anything but bytes */

/* Time. */
typedef unsigned long gaspi_timeout_t; /* milliseconds */
typedef float gaspi_time_t;	       /* milliseconds */
typedef unsigned long gaspi_cycles_t;

/* Objects, not macros: programs name them in OpenMP's clauses. */
static const gaspi_timeout_t GASPI_TEST = 0;
static const gaspi_timeout_t GASPI_BLOCK = ~0UL;

/* Ranks and groups. */
typedef unsigned short gaspi_rank_t;
typedef unsigned char gaspi_group_t;

static const gaspi_group_t GASPI_GROUP_ALL = 0;

/* One byte: many programs allocate the vector with malloc(ranks). */
typedef enum __attribute__((packed)) {
	GASPI_STATE_HEALTHY,
	GASPI_STATE_CORRUPT
} gaspi_state_t;

typedef gaspi_state_t *gaspi_state_vector_t; /* one entry for each rank */

/* Segments. */
typedef unsigned char gaspi_segment_id_t;
typedef unsigned long gaspi_size_t;
typedef unsigned long gaspi_offset_t;
typedef int gaspi_memory_description_t;

/* GASPI_MEM_GPU may be or'ed with either of the first two. */
typedef enum {
	GASPI_MEM_UNINITIALIZED = 0,
	GASPI_MEM_INITIALIZED = 1, /* filled with zeros */
	GASPI_MEM_GPU = 2,	   /* on the thread's current CUDA device */
	GASPI_ALLOC_DEFAULT = 0
} gaspi_alloc_t;

/* Transfers. */
typedef unsigned char gaspi_queue_id_t;
typedef unsigned int gaspi_notification_id_t;
typedef unsigned int gaspi_notification_t; /* 0 means "not set" */
typedef unsigned long gaspi_atomic_value_t;

/* Reductions. */
typedef enum {
	GASPI_TYPE_INT,
	GASPI_TYPE_UINT,
	GASPI_TYPE_FLOAT,
	GASPI_TYPE_DOUBLE,
	GASPI_TYPE_LONG,
	GASPI_TYPE_ULONG
} gaspi_datatype_t;

typedef enum {
	GASPI_OP_MIN,
	GASPI_OP_MAX,
	GASPI_OP_SUM
} gaspi_operation_t;

typedef void *gaspi_reduce_state_t;

/* Combines count elements of left and right into result. */
typedef gaspi_return_t (*gaspi_reduce_operation_t)(
	gaspi_pointer_t left, gaspi_pointer_t right, gaspi_pointer_t result,
	gaspi_reduce_state_t state, gaspi_number_t count,
	gaspi_size_t element_size, gaspi_timeout_t timeout);

/* Statistics. */
typedef unsigned int gaspi_statistic_counter_t;

/* What a counter is kept by. */
typedef enum {
	GASPI_STATISTIC_ARGUMENT_NONE,
	GASPI_STATISTIC_ARGUMENT_RANK
} gaspi_statistic_argument_t;

/* Configuration. */
typedef enum {
	GASPI_IB,
	GASPI_ROCE,
	GASPI_ETHERNET,
	GASPI_GEMINI,
	GASPI_ARIES,
	GASPI_OFI
} gaspi_network_t;

/* All three mean the same: connections are made on first use. */
typedef enum {
	GASPI_TOPOLOGY_NONE,
	GASPI_TOPOLOGY_STATIC,
	GASPI_TOPOLOGY_DYNAMIC
} gaspi_topology_t;

/* Kept and given back, with no effect: libfabric's variables tune a device. */
typedef struct {
	gaspi_network_t network_type;
	struct {
		struct {
			gaspi_int netdev_id;
			gaspi_uint mtu, port_check;
		} ib;
		struct {
			gaspi_uint port;
		} tcp;
		struct {
			int use_shm, provider_info, progress_auto;
		} ofi;
	} params;
} gaspi_dev_config_t;

/* The fields' order is fixed: Fortran programs pass this by value. */
typedef struct gaspi_config {
	gaspi_uint logger; /* 0 silences gaspi_printf */

	/* For GPI-2's launcher and sockets, which Slurm replaces. */
	gaspi_uint sn_port, net_info, user_net;
	gaspi_int sn_persistent;
	gaspi_timeout_t sn_timeout;
	gaspi_dev_config_t dev_config;
	gaspi_network_t network;

	/* Limits. */
	gaspi_uint queue_size_max;
	gaspi_uint queue_num; /* that exist after gaspi_proc_init */
	gaspi_number_t group_max;
	gaspi_number_t segment_max;
	gaspi_size_t transfer_size_max;
	gaspi_number_t notification_num; /* of each segment */
	gaspi_number_t passive_queue_size_max;
	gaspi_number_t passive_transfer_size_max;
	gaspi_size_t allreduce_buf_size;
	gaspi_number_t allreduce_elem_max;
	gaspi_number_t rw_list_elem_max;

	gaspi_topology_t build_infrastructure;
	void *user_defined;
} gaspi_config_t;

#endif
