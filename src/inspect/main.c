#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "inspect/inspect.h"

int main(int argc, char **argv)
{
	if (argc >= 2 && !strcmp(argv[1], "status"))
		return status_main(argc - 1, argv + 1);
	if (argc >= 2 && !strcmp(argv[1], "tail"))
		return tail_main(argc - 1, argv + 1);
	if (argc >= 2 && !strcmp(argv[1], "feed"))
		return feed_main(argc - 1, argv + 1);
	if (argc == 2 && !strcmp(argv[1], "stalled"))
		return stalled_main();
	if (argc == 3 && !strcmp(argv[1], "trace"))
		return trace_main(argv[2]);
	if (argc == 3 && !strcmp(argv[1], "invite"))
		return invite_main(argv[2]);
	fputs("wireup: this program is for wireup's own use: see wireup --help\n",
	      stderr);
	return EXIT_USAGE;
}
