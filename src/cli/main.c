/*
 * The wireup command. Each subcommand is a program of its own, so that none
 * needs another's libraries: the doctor must run without libslurm and libpmix.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"

static const struct command {
	const char *name, *program, *summary;
} commands[] = {
	{ "doctor", PROGRAM_FOLDER "/wireup-doctor",
	  "check a site or a program, and say how to mend it" },
	{ "feed", PROGRAM_FOLDER "/wireup-inspect",
	  "write to the standard input of a running rank" },
	{ "ping", PROGRAM_FOLDER "/wireup-ping",
	  "check the fabric between the ranks of a step" },
	{ "status", PROGRAM_FOLDER "/wireup-inspect",
	  "show whom a running step waits for" },
	{ "tail", PROGRAM_FOLDER "/wireup-inspect",
	  "follow the output of a running step's ranks" },
	{ NULL, NULL, NULL },
};

static int run(const struct command *command, char **argv)
{
	execv(command->program, argv);
	fprintf(stderr, "wireup: cannot run %s: %s\n", command->program,
		strerror(errno));
	return EXIT_FAILURE;
}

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
	      "  wireup doctor\n"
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
			return run(command, argv);
	fprintf(stderr, "wireup: unknown %s \"%s\"; see wireup --help\n",
		argv[1][0] == '-' ? "option" : "command", argv[1]);
	return EXIT_USAGE;
}
