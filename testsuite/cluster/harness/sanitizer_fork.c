/*
 * GCC 12's ASan does not lock its heap for a fork, as libc does. A task that
 * slurmstepd forks while another thread allocates would hang before its exec.
 */
#include <pthread.h>

static pthread_rwlock_t heap = PTHREAD_RWLOCK_INITIALIZER;

static void before_fork(void)
{
	pthread_rwlock_wrlock(&heap);
}

static void in_parent(void)
{
	pthread_rwlock_unlock(&heap);
}

static void in_child(void)
{
	pthread_rwlock_init(&heap, NULL);
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(before_fork, in_parent, in_child);
}

#define SHUT_OUT_FORKS(call)                                                   \
	pthread_rwlock_rdlock(&heap);                                          \
	call;                                                                  \
	pthread_rwlock_unlock(&heap)

/* NOLINTBEGIN: the runtime chooses these names. */
#define GUARD(type, name, parameters, arguments)                               \
	type name parameters                                                   \
	{                                                                      \
		type __interceptor_##name parameters;                          \
		SHUT_OUT_FORKS(type result = __interceptor_##name arguments);  \
		return result;                                                 \
	}

GUARD(void *, malloc, (size_t size), (size))
GUARD(void *, calloc, (size_t count, size_t size), (count, size))
GUARD(void *, realloc, (void *old, size_t size), (old, size))
GUARD(char *, strdup, (const char *text), (text))

void free(void *memory)
{
	void __interceptor_free(void *);

	SHUT_OUT_FORKS(__interceptor_free(memory));
}
/* NOLINTEND */
