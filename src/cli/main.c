#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"

/* It needs libslurm, which ranks that run `wireup ping` should not load. */
static int status_main(int argc, char **argv)
{
	argv[-1] = INSPECTOR_PATH;
	execv(INSPECTOR_PATH, argv - 1);
	perror("wireup: cannot run " INSPECTOR_PATH);
	return EXIT_FAILURE;
}

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "ping", ping_main, "check the fabric between the ranks of a step" },
	{ "status", status_main, "show whom a running step waits for" },
	{ NULL, NULL, NULL },
};

static void print_usage(FILE *stream)
{
	fputs("Usage: wireup COMMAND [OPTION]...\n"
	      "       wireup --help | --version\n"
	      "\n"
	      "Commands:\n",
	      stream);
	for (const struct command *command = commands; command->name; command++)
		fprintf(stream, "  %-8s %s\n", command->name, command->summary);
	fputs("\n"
	      "Examples:\n"
	      "  srun --mpi=wireup -N4 wireup ping\n"
	      "  wireup status --ranks 1234.0\n"
	      "  wireup ping --help\n",
	      stream);
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		print_usage(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")) {
		print_usage(stdout);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
		puts("wireup " PACKAGE_VERSION);
		return EXIT_SUCCESS;
	}
	for (const struct command *command = commands; command->name; command++)
		if (!strcmp(argv[1], command->name))
			return command->run(argc - 1, argv + 1);
	fprintf(stderr, "wireup: unknown %s \"%s\"; see wireup --help\n",
		argv[1][0] == '-' ? "option" : "command", argv[1]);
	return EXIT_USAGE;
}
