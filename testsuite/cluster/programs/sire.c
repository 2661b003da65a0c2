/*
 * A PMIx rank that spawns any program, MPI or not:
 *
 *	sire [ACTION[=ARGUMENT]]...
 *
 *	n=COUNT, run=WORD	the next spawn's size, and one more word of it
 *	pad=BYTES		one more word, that long
 *	host=, hostfile=, wdir=, path=, env=NAME=VALUE, prepend=FOLDER (to
 *PATH), unset=NAME, require=KEY	its directives
 *	spawn			prints the status, and the children's namespace
 *	parent			prints who spawned this rank
 *	touch=FILE, await=FILE, abort=CODE
 */
#include <err.h>
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	ITEMS_MAX = 32
};

static pmix_proc_t self;
static struct {
	int count;
	char *argv[ITEMS_MAX], *env[ITEMS_MAX];
	pmix_info_t info[ITEMS_MAX];
	size_t argc, env_count, info_count;
} next;

static void spawn(void)
{
	pmix_app_t app = { .cmd = next.argv[0],
			   .argv = next.argv,
			   .env = next.env,
			   .maxprocs = next.count,
			   .info = next.info_count ? next.info : NULL,
			   .ninfo = next.info_count };
	pmix_nspace_t name = "";
	pmix_status_t status = PMIx_Spawn(NULL, 0, &app, 1, name);

	printf("spawn: %s\n", status ? PMIx_Error_string(status) : name);
	memset(&next, 0, sizeof(next));
}

static void print_parent(void)
{
	pmix_value_t *spawned, *parent;

	if (PMIx_Get(&self, PMIX_SPAWNED, NULL, 0, &spawned) ||
	    !spawned->data.flag ||
	    PMIx_Get(&self, PMIX_PARENT_ID, NULL, 0, &parent))
		puts("no parent");
	else
		printf("%s:%u is of %s:%u\n", self.nspace, self.rank,
		       parent->data.proc->nspace, parent->data.proc->rank);
}

static pmix_info_t *add_info(const char *key, const void *value,
			     pmix_data_type_t type)
{
	pmix_info_t *info = &next.info[next.info_count++];

	PMIx_Info_load(info, key, value, type);
	return info;
}

static bool take_directive(const char *verb, char *text)
{
	static const char *const keys[][2] = {
		{ "host", PMIX_HOST },	       { "hostfile", PMIX_HOSTFILE },
		{ "wdir", PMIX_WDIR },	       { "path", PMIX_PREFIX },
		{ "unset", PMIX_UNSET_ENVAR },
	};
	char name[] = "PATH";

	for (size_t i = 0; i < sizeof(keys) / sizeof(*keys); i++)
		if (!strcmp(verb, keys[i][0]))
			return add_info(keys[i][1], text, PMIX_STRING);
	if (!strcmp(verb, "prepend"))
		return add_info(PMIX_PREPEND_ENVAR,
				&(pmix_envar_t){ name, text, ':' }, PMIX_ENVAR);
	if (strcmp(verb, "require"))
		return false;
	add_info(text, "", PMIX_STRING)->flags |= PMIX_INFO_REQD;
	return true;
}

static void act(const char *verb, char *text)
{
	int number = (int)strtol(text, NULL, 10);

	if (!strcmp(verb, "n"))
		next.count = number;
	else if (!strcmp(verb, "run"))
		next.argv[next.argc++] = text;
	else if (!strcmp(verb, "pad"))
		next.argv[next.argc++] =
			memset(calloc(number + 1, 1), 'x', number);
	else if (!strcmp(verb, "env"))
		next.env[next.env_count++] = text;
	else if (!strcmp(verb, "spawn"))
		spawn();
	else if (!strcmp(verb, "parent"))
		print_parent();
	else if (!strcmp(verb, "touch"))
		fclose(fopen(text, "w"));
	else if (!strcmp(verb, "await"))
		while (access(text, F_OK))
			usleep(10000);
	else if (!strcmp(verb, "abort"))
		exit(PMIx_Abort(number, "", NULL, 0) ? 99 : number);
	else if (!take_directive(verb, text))
		errx(2, "no action is called %s", verb);
}

int main(int argc, char **argv)
{
	if (PMIx_Init(&self, NULL, 0))
		errx(99, "cannot initialize");
	setlinebuf(stdout);
	for (int i = 1; i < argc; i++) {
		char *text = argv[i];
		const char *verb = strsep(&text, "=");

		act(verb, text ? text : argv[i]);
	}
	return PMIx_Finalize(NULL, 0) ? 99 : 0;
}
