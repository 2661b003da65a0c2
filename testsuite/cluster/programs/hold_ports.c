/*
 * hold_ports FIRST LAST READY DONE: listens on them from one file to the other.
 */
#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int on = 1;

	if (argc != 5)
		errx(2, "usage: hold_ports FIRST LAST READY DONE");
	for (long port = strtol(argv[1], NULL, 10);
	     port <= strtol(argv[2], NULL, 10); port++) {
		struct sockaddr_in address = { .sin_family = AF_INET,
					       .sin_port = htons(port) };
		int fd = socket(AF_INET, SOCK_STREAM, 0);

		if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) ||
		    bind(fd, (struct sockaddr *)&address, sizeof(address)) ||
		    listen(fd, 1))
			err(1, "port %ld", port);
	}
	if (creat(argv[3], 0644) < 0)
		err(1, "%s", argv[3]);
	while (access(argv[4], F_OK))
		usleep(20000);
	return 0;
}
