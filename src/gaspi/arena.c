#include "gaspi/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "gaspi/engine.h"

static pthread_mutex_t growing = PTHREAD_MUTEX_INITIALIZER;
static int own_fd = -1;
static uint64_t end;

size_t round_to_pages(size_t size)
{
	size_t page = sysconf(_SC_PAGESIZE);

	return (size + page - 1) / page * page;
}

/* The kernel would grant any size, and kill us once we touched too much. */
static bool fits_this_node(size_t size)
{
	struct sysinfo node;

	sysinfo(&node);
	errno = ENOMEM;
	return size / node.mem_unit <= node.totalram + node.totalswap;
}

/* Past this limit ftruncate raises SIGXFSZ. */
static bool may_grow_to(uint64_t size)
{
	struct rlimit limit;

	getrlimit(RLIMIT_FSIZE, &limit);
	errno = EFBIG;
	return size <= limit.rlim_cur;
}

void *arena_take(size_t size, uint64_t *place)
{
	bool grown;

	if (!fits_this_node(size))
		return NULL;
	size = round_to_pages(size);
	pthread_mutex_lock(&growing);
	*place = end;
	grown = may_grow_to(end + size) && !ftruncate(own_fd, end + size);
	if (grown)
		end += size;
	pthread_mutex_unlock(&growing);
	return grown ? arena_map(own_fd, *place, size) : NULL;
}

void *arena_map(int fd, uint64_t place, size_t size)
{
	void *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, place);

	return memory == MAP_FAILED ? NULL : memory;
}

static void punch(int fd, uint64_t place, size_t size)
{
	fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, place, size);
}

void arena_give_back(void *memory, uint64_t place, size_t size)
{
	munmap(memory, size);
	punch(own_fd, place, round_to_pages(size));
}

void arena_empty(int fd)
{
	struct stat status;

	if (!fstat(fd, &status))
		punch(fd, 0, status.st_size);
}

bool arena_open(void)
{
	struct doorstep *doorstep;
	uint64_t place;

	own_fd = memfd_create("gaspi", MFD_CLOEXEC);
	if (own_fd < 0)
		return false;
	doorstep = arena_take(sizeof(struct doorstep), &place);
	if (!doorstep)
		return false;
	doorstep->is_inhabited = true;
	engine.doorstep = doorstep;
	return true;
}

int arena_fd(void)
{
	return own_fd;
}

/* The doorstep stays, for a thread that the program has left waiting. */
void arena_close(void)
{
	if (own_fd >= 0) {
		arena_empty(own_fd);
		close(own_fd);
	}
	own_fd = -1;
	end = 0;
}
