#include "gaspi/engine.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct engine engine = {
	/* The limits are GPI-2's, which its programs count on. */
	.config = {
		.logger = 1,
		.dev_config.network_type = GASPI_OFI,
		.network = GASPI_OFI,
		.queue_size_max = 1024,
		.queue_num = 8,
		.group_max = 32,
		.segment_max = 255,
		.transfer_size_max = 1UL << 30,
		.notification_num = 65536,
		.passive_queue_size_max = 1024,
		.passive_transfer_size_max = 65535,
		.allreduce_buf_size = 255 * sizeof(unsigned long),
		.allreduce_elem_max = 255,
		.rw_list_elem_max = 255,
		.build_infrastructure = GASPI_TOPOLOGY_STATIC,
	},
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint queueing;

void engine_lock(void)
{
	if (engine_try_lock())
		return;
	queueing++;
	pthread_mutex_lock(&lock);
	queueing--;
}

bool engine_try_lock(void)
{
	return !queueing && !pthread_mutex_trylock(&lock);
}

void engine_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

void engine_announce(void)
{
	engine.news++;
	bell_ring(&engine.doorstep->bell);
}

static int compare_ranks(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

int engine_node_index(unsigned int rank)
{
	const int *found = bsearch(&rank, engine.node_ranks, engine.node_size,
				   sizeof(*found), compare_ranks);

	return found ? (int)(found - engine.node_ranks) : -1;
}

/* Takes the same time wherever the two differ. */
bool engine_is_secret(const uint8_t *candidate)
{
	uint8_t difference = 0;

	for (int i = 0; i < SECRET_SIZE; i++)
		difference |= candidate[i] ^ engine.secret[i];
	return !difference;
}

void engine_complain(const char *format, ...)
{
	char host[256] = "", text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	gethostname(host, sizeof(host) - 1);
	if (engine.size)
		fprintf(stderr, "GASPI: rank %u on %s: %s\n", engine.rank, host,
			text);
	else
		fprintf(stderr, "GASPI: %s on %s: %s\n",
			program_invocation_short_name, host, text);
}
