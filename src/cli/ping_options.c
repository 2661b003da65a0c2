#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/command.h"
#include "cli/ping.h"

#define DEFAULT_COUNT 100
#define DEFAULT_SIZE 64
#define DEFAULT_SECONDS 30
#define MAX_SIZE (1 << 30)
#define MAX_SECONDS 86400

static void print_usage(void)
{
	printf("Usage: srun --mpi=wireup [SRUN OPTION]... wireup ping [OPTION]...\n"
	       "\n"
	       "Connects the ranks in a ring, sends checked messages back and forth, and\n"
	       "prints the provider, connect times, latencies and every pair that failed.\n"
	       "\n"
	       "  -a, --all              connect all pairs\n"
	       "  -p, --provider NAME    the libfabric provider (default: the best)\n"
	       "  -c, --count N          round trips for each pair (default %d)\n"
	       "  -s, --size BYTES       the size of a message (default %d)\n"
	       "  -t, --timeout SECONDS  the limit for each phase (default %d)\n"
	       "  -h, --help             print this text\n"
	       "\n"
	       "Examples:\n"
	       "  srun --mpi=wireup -N4 wireup ping\n"
	       "  srun --mpi=wireup -N4 wireup ping --all --provider tcp --size 65536\n",
	       DEFAULT_COUNT, DEFAULT_SIZE, DEFAULT_SECONDS);
}

static bool parse_number(const char *option, int max, int *number)
{
	char *end;
	long value = strtol(optarg, &end, 10);

	if (*end || value < 1 || value > max) {
		fprintf(stderr,
			"wireup ping: %s takes a number from 1 to %d, not \"%s\"\n",
			option, max, optarg);
		return false;
	}
	*number = (int)value;
	return true;
}

static bool parse_option(struct ping_options *options, int letter)
{
	int seconds;

	switch (letter) {
	case 'a':
		options->all_pairs = true;
		return true;
	case 'p':
		options->provider = optarg;
		return true;
	case 'c':
		return parse_number("--count", INT_MAX - 1, &options->count);
	case 's':
		return parse_number("--size", MAX_SIZE, &options->size);
	case 't':
		if (!parse_number("--timeout", MAX_SECONDS, &seconds))
			return false;
		options->timeout_ms = seconds * 1000;
		return true;
	default:
		return false; /* getopt has said why */
	}
}

int ping_parse_options(struct ping_options *options, int argc, char **argv)
{
	static const struct option known[] = {
		{ "all", no_argument, NULL, 'a' },
		{ "provider", required_argument, NULL, 'p' },
		{ "count", required_argument, NULL, 'c' },
		{ "size", required_argument, NULL, 's' },
		{ "timeout", required_argument, NULL, 't' },
		{ "help", no_argument, NULL, 'h' },
		{ NULL, 0, NULL, 0 },
	};
	int letter;

	*options = (struct ping_options){
		.count = DEFAULT_COUNT,
		.size = DEFAULT_SIZE,
		.timeout_ms = DEFAULT_SECONDS * 1000,
	};
	argv[0] = "wireup ping"; /* for getopt's messages */
	while ((letter = getopt_long(argc, argv, "ap:c:s:t:h", known, NULL)) !=
	       -1) {
		if (letter == 'h') {
			print_usage();
			return EXIT_SUCCESS;
		}
		if (!parse_option(options, letter))
			return EXIT_USAGE;
	}
	if (optind == argc)
		return -1;
	fprintf(stderr, "wireup ping: unexpected argument \"%s\"\n",
		argv[optind]);
	return EXIT_USAGE;
}
