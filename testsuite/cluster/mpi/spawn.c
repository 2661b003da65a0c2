/*
 * spawn ACTION...: a parent that spawns, or the child that it is to spawn.
 * Each action is performed by all ranks.
 *
 *   KEY=VALUE       an info key for the next program
 *   add:N:PROGRAM:ARG,ARG   a program of the next spawn; "" is this one
 *   go              spawns them, and prints the sum of the joint ranks
 *   join            in a child: the other half of that
 *   show            prints who and where it is
 *   say:TEXT        prints it in brackets
 *   getenv:NAME     prints it
 *   abort:CODE      rank 0 aborts, and all others wait for it
 *   meet            a barrier with the last children, or else the parents
 *   part            disconnects from them
 *   await:FILE, touch:FILE
 */
#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	PROGRAMS_MAX = 4,
	ARGS_MAX = 32,
};

static char self[PATH_MAX];
static int rank;
static MPI_Comm parents, children = MPI_COMM_NULL;

static struct {
	int count;
	char *commands[PROGRAMS_MAX];
	char *args[PROGRAMS_MAX][ARGS_MAX];
	int sizes[PROGRAMS_MAX];
	MPI_Info infos[PROGRAMS_MAX + 1];
} next;

static void add_program(char *text)
{
	int i = next.count++, count = 0;
	char *command;

	next.sizes[i] = (int)strtol(strsep(&text, ":"), NULL, 10);
	command = strsep(&text, ":");
	next.commands[i] = *command ? command : self;
	/* A grandchild's commas are written as "+". */
	while (text) {
		char *arg = next.args[i][count++] = strsep(&text, ",");

		while (!strncmp(next.args[i][count - 1], "add:", 4) &&
		       (arg = strchr(arg, '+')))
			*arg = ',';
	}
	next.args[i][count] = NULL;
	MPI_Info_create(&next.infos[next.count]);
}

static int sum_ranks(MPI_Comm others, int high)
{
	MPI_Comm all;
	int own, sum;

	MPI_Intercomm_merge(others, high, &all);
	MPI_Comm_rank(all, &own);
	MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, all);
	MPI_Comm_free(&all);
	return sum;
}

static void spawn(void)
{
	char **args[] = { next.args[0], next.args[1], next.args[2],
			  next.args[3] };
	int error, sum;

	MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
	if (next.count == 1)
		error = MPI_Comm_spawn(next.commands[0], args[0], next.sizes[0],
				       next.infos[0], 0, MPI_COMM_WORLD,
				       &children, MPI_ERRCODES_IGNORE);
	else
		error = MPI_Comm_spawn_multiple(
			next.count, next.commands, args, next.sizes, next.infos,
			0, MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE);
	MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
	next.count = 0;
	MPI_Info_create(&next.infos[0]);
	if (error) {
		children = MPI_COMM_NULL;
		puts("spawn failed");
		return;
	}
	sum = sum_ranks(children, 0);
	if (!rank)
		printf("sum=%d\n", sum);
}

static int attribute(int key)
{
	int *value, found;

	MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found);
	return found ? *value : -1;
}

static void show(void)
{
	char host[HOST_NAME_MAX + 1], folder[PATH_MAX];
	int size;

	MPI_Comm_size(MPI_COMM_WORLD, &size);
	gethostname(host, sizeof(host));
	printf("%s %d/%d app=%d universe=%d %s %s\n",
	       parents == MPI_COMM_NULL ? "parent" : "child", rank, size,
	       attribute(MPI_APPNUM), attribute(MPI_UNIVERSE_SIZE), host,
	       getcwd(folder, sizeof(folder)) ? basename(folder) : "");
}

static MPI_Comm *others(void)
{
	return children != MPI_COMM_NULL ? &children : &parents;
}

static void act(const char *verb, char *text)
{
	if (!strcmp(verb, "add")) {
		add_program(text);
	} else if (!strcmp(verb, "go")) {
		spawn();
	} else if (!strcmp(verb, "join")) {
		sum_ranks(parents, 1);
	} else if (!strcmp(verb, "show")) {
		show();
	} else if (!strcmp(verb, "say")) {
		printf("[%s]\n", text);
	} else if (!strcmp(verb, "getenv")) {
		printf("%s=%s\n", text, getenv(text) ? getenv(text) : "");
	} else if (!strcmp(verb, "abort")) {
		if (!rank)
			MPI_Abort(MPI_COMM_WORLD, (int)strtol(text, NULL, 10));
		MPI_Barrier(MPI_COMM_WORLD);
	} else if (!strcmp(verb, "meet")) {
		MPI_Barrier(*others());
	} else if (!strcmp(verb, "part")) {
		MPI_Comm_disconnect(others());
	} else if (!strcmp(verb, "touch")) {
		fclose(fopen(text, "w"));
	} else if (!strcmp(verb, "await")) {
		while (access(text, F_OK))
			usleep(10000);
	} else {
		MPI_Abort(MPI_COMM_WORLD, 2);
	}
}

int main(int argc, char **argv)
{
	if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0)
		return 2;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_get_parent(&parents);
	MPI_Info_create(&next.infos[0]);
	for (int i = 1; i < argc; i++) {
		char *text = argv[i];
		int is_info = text[strcspn(text, ":=")] == '=';
		const char *verb = strsep(&text, ":=");

		if (is_info)
			MPI_Info_set(next.infos[next.count], verb, text);
		else
			act(verb, text);
		fflush(stdout);
	}
	while (*others() != MPI_COMM_NULL)
		MPI_Comm_disconnect(others());
	MPI_Finalize();
	return 0;
}
