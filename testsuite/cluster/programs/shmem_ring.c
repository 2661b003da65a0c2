/* Each PE writes its number into the next one's memory, and prints its own. */
#include <limits.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int received = -1;

/* With a PE's number, that one ends the program with code 42. */
int main(int argc, char **argv)
{
	char host[HOST_NAME_MAX + 1];

	shmem_init();
	gethostname(host, sizeof(host));
	shmem_int_p(&received, shmem_my_pe(),
		    (shmem_my_pe() + 1) % shmem_n_pes());
	shmem_barrier_all();
	if (argc > 1 && shmem_my_pe() == strtol(argv[1], NULL, 10))
		shmem_global_exit(42);
	printf("pe=%d of=%d host=%s received=%d\n", shmem_my_pe(),
	       shmem_n_pes(), host, received);
	fflush(stdout);
	shmem_finalize();
	return 0;
}
