/*
 * referee RANKS SECONDS COMMAND...: runs a launcher on the sandbox's login
 * host, and starts and times the laps of its ranks. For each lap, then for
 * their sum ("laps") and for the whole command ("step"), it prints a name and
 * the milliseconds of wall time, of all hosts' CPU time and of the ranks' own.
 * When the ranks ask for a probe, it runs "$BENCH_PROBE NAME".
 */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "board.h"

enum outcome {
	RAN,
	FAILED,
	MISUSED,
	INCORRECT,
	HUNG
};

struct times {
	int64_t wall, cpu, ranks_cpu;
};

static struct board *board;

/* The login host's cgroup holds the nodes'. */
static int64_t hosts_cpu(void)
{
	FILE *v1 = fopen("/sys/fs/cgroup/cpuacct/cpuacct.usage", "r");
	FILE *file = v1 ? v1 : fopen("/sys/fs/cgroup/cpu.stat", "r");
	int64_t unit = v1 ? 1 : 1000;
	char line[64];

	if (!file || !fgets(line, sizeof(line), file))
		err(MISUSED, "cannot read the cgroup's CPU time");
	fclose(file);
	return unit * strtoll(line + strcspn(line, "0123456789"), NULL, 10);
}

/* Lets the hosts finish what they do, so that it is on nobody else's clock. */
static struct times start_when_quiet(void)
{
	int64_t before, after = hosts_cpu();
	int tries = 50;

	do {
		before = after;
		usleep(10000);
		after = hosts_cpu();
	} while (after - before > 1000000 && --tries);
	return (struct times){ nanoseconds(CLOCK_MONOTONIC), after, 0 };
}

static void print_times(const char *name, struct times times)
{
	printf("%s\t%.3f\t%.3f\t%.3f\n", name, (double)times.wall / 1e6,
	       (double)times.cpu / 1e6, (double)times.ranks_cpu / 1e6);
	fflush(stdout);
}

static void create_board(unsigned size)
{
	int fd;

	/* The ranks of a job that hung keep the old one. */
	unlink(BOARD_FILE);
	fd = open(BOARD_FILE, O_RDWR | O_CREAT | O_EXCL, 0);
	if (fd < 0 || fchmod(fd, 0666) || ftruncate(fd, sizeof(*board)))
		err(MISUSED, "cannot create ./" BOARD_FILE);
	close(fd);
	board = board_map();
	board->size = size;
	sem_init(&board->all_arrived, true, 0);
}

static void run_probe(void)
{
	char *argv[] = { getenv("BENCH_PROBE"), board->lap.name, NULL };
	pid_t pid;

	start_when_quiet();
	if (!argv[0] || posix_spawn(&pid, argv[0], NULL, NULL, argv, environ))
		errx(MISUSED, "BENCH_PROBE names no program");
	waitpid(pid, NULL, 0);
}

static void end_lap(struct times start, struct times *sum)
{
	const struct lap *lap = &board->lap;
	struct times spent;

	if (!lap->repeats) {
		run_probe();
		return;
	}
	if (!lap->name[0])
		return;
	spent.wall = (lap->end - start.wall) / lap->repeats;
	spent.cpu = (hosts_cpu() - start.cpu) / lap->repeats;
	spent.ranks_cpu = board->ranks_cpu / lap->repeats;
	print_times(lap->name, spent);
	sum->wall += spent.wall;
	sum->cpu += spent.cpu;
	sum->ranks_cpu += spent.ranks_cpu;
}

static struct times start_lap(void)
{
	struct times start = start_when_quiet();

	board->arrived = 0;
	board->ranks_cpu = 0;
	board->lap.end = 0;
	board->laps_started++;
	syscall(SYS_futex, &board->laps_started, FUTEX_WAKE, INT_MAX);
	return start;
}

static void on_child_exit(int number)
{
	sem_post(&board->all_arrived);
}

static pid_t launch(char **command)
{
	posix_spawn_file_actions_t actions;
	pid_t pid;

	signal(SIGCHLD, on_child_exit);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO,
					 STDOUT_FILENO);
	errno = posix_spawnp(&pid, command[0], &actions, NULL, command,
			     environ);
	if (errno)
		err(MISUSED, "cannot run %s", command[0]);
	return pid;
}

static enum outcome follow(pid_t launcher, struct times start, long seconds)
{
	struct timespec deadline = { .tv_sec = time(NULL) + seconds + 1 };
	struct times lap_start = start, sum = { 0 }, step = { 0 };
	int status;

	do {
		if (sem_timedwait(&board->all_arrived, &deadline) &&
		    errno == ETIMEDOUT) {
			kill(launcher, SIGKILL);
			return HUNG;
		}
		if (board->lap.end) {
			end_lap(lap_start, &sum);
			lap_start = start_lap();
		}
	} while (!waitpid(launcher, &status, WNOHANG));

	step.wall = nanoseconds(CLOCK_MONOTONIC) - start.wall;
	step.cpu = start_when_quiet().cpu - start.cpu;
	if (sum.wall)
		print_times("laps", sum);
	print_times("step", step);
	/* /bin/true does not join. */
	if (status || (board->joined && board->joined != board->size))
		return FAILED;
	return RAN;
}

int main(int argc, char **argv)
{
	long size = argc > 3 ? strtol(argv[1], NULL, 10) : 0;
	enum outcome outcome;
	struct times start;

	if (size < 1 || size > BOARD_MAX_RANKS)
		errx(MISUSED, "usage: referee RANKS SECONDS COMMAND...");
	create_board(size);
	start = start_when_quiet();
	outcome = follow(launch(argv + 3), start, strtol(argv[2], NULL, 10));
	return (int)(board->incorrect ? INCORRECT : outcome);
}
