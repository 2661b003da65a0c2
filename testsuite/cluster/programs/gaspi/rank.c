#include "rank.h"

#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#define THREADS_MAX 8

gaspi_rank_t me, ranks, left, right;

static void *bound_memory[256];

void fail_at(const char *file, int line, const char *text, int got)
{
	errx(1, "rank %d: %s:%d: %s gave %d", me, file, line, text, got);
}

void check_at(const char *file, int line, const char *call, gaspi_return_t got,
	      gaspi_return_t expected)
{
	if (got != expected)
		fail_at(file, line, call, got);
}

void barrier(void)
{
	OK(gaspi_barrier(ALL, BLOCK));
}

void *make_segment(gaspi_segment_id_t id, size_t size, bool bound)
{
	void *memory;

	bound_memory[id] = bound ? calloc(1, size) : NULL;
	if (bound)
		OK(gaspi_segment_use(id, bound_memory[id], size, ALL, BLOCK,
				     0));
	else
		OK(gaspi_segment_create(id, size, ALL, BLOCK,
					GASPI_MEM_INITIALIZED));
	OK(gaspi_segment_ptr(id, &memory));
	return memory;
}

void drop_segment(gaspi_segment_id_t id)
{
	barrier();
	OK(gaspi_segment_delete(id));
	free(bound_memory[id]);
}

gaspi_notification_t take_notification(gaspi_segment_id_t segment,
				       gaspi_notification_id_t id)
{
	gaspi_notification_id_t found;
	gaspi_notification_t value;

	OK(gaspi_notify_waitsome(segment, id, 1, &found, BLOCK));
	REQUIRE(found == id);
	OK(gaspi_notify_reset(segment, id, &value));
	return value;
}

gaspi_group_t group_without(int absent)
{
	gaspi_group_t group;

	OK(gaspi_group_create(&group));
	/* The order of adding must not matter. */
	for (int i = 0; i < ranks; i++)
		if ((me + i) % ranks != absent)
			OK(gaspi_group_add(group, (me + i) % ranks));
	return group;
}

void await_go(void)
{
	while (access("go", F_OK))
		usleep(10000);
}

void in_threads(int count, void *(*run)(void *index))
{
	pthread_t threads[THREADS_MAX];
	int indices[THREADS_MAX];

	for (int i = 0; i < count; i++) {
		indices[i] = i;
		REQUIRE(!pthread_create(&threads[i], NULL, run, &indices[i]));
	}
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static uint8_t byte_at(size_t index, unsigned int seed)
{
	return index + (index >> 8) * 7 + (index >> 16) * 13 + seed * 31 + 1;
}

void fill(void *memory, size_t size, unsigned int seed)
{
	for (size_t i = 0; i < size; i++)
		((uint8_t *)memory)[i] = byte_at(i, seed);
}

/* Backwards, as the end is what would arrive last. */
bool is_filled(const void *memory, size_t size, unsigned int seed)
{
	while (size--)
		if (((const uint8_t *)memory)[size] != byte_at(size, seed))
			return false;
	return true;
}

double wall_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void run_scenario(const char *name)
{
	const struct scenario *tables[] = {
		transfer_scenarios, message_scenarios, collective_scenarios,
		check_scenarios,    life_scenarios,    loss_scenarios,
		gpu_scenarios
	};

	for (size_t i = 0; i < sizeof(tables) / sizeof(*tables); i++) {
		for (const struct scenario *one = tables[i]; one->name; one++) {
			if (!strcmp(one->name, name)) {
				one->run();
				return;
			}
		}
	}
	errx(2, "no scenario is named %s", name);
}

int main(int argc, char **argv)
{
	gaspi_config_t config;

	setlinebuf(stdout);
	GIVES(GASPI_ERR_NOINIT, gaspi_proc_rank(&me));
	OK(gaspi_config_get(&config));
	config.allreduce_elem_max = 100000;
	config.net_info = getenv("NET_INFO") != NULL;
	OK(gaspi_config_set(config));
	INSIST(gaspi_proc_init(1));
	OK(gaspi_proc_rank(&me));
	OK(gaspi_proc_num(&ranks));
	left = (me + ranks - 1) % ranks;
	right = (me + 1) % ranks;
	for (int i = 1; i < argc; i++)
		run_scenario(argv[i]);
	INSIST(gaspi_proc_term(1));
	GIVES(GASPI_ERR_NOINIT, gaspi_barrier(ALL, BLOCK));
	printf("rank %d passed\n", me);
	return 0;
}
