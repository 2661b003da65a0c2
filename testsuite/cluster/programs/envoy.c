/*
 * A PMIx rank that deals with other steps: envoy [RANK:]ACTION[=WORD,...]...
 * It prints "RANK ACTION RESULT" for each action that has a result.
 *
 *   publish=KEY,VALUE[,OPTION...]  lookup=KEY[+KEY][,OPTION...] unpublish[=KEY]
 *   meet=KEY      waits for the name: its publisher's step is then "the other"
 *   other=NAME    so is this namespace
 *   connect, disconnect, fence [=OPTION...]   with all ranks of both steps
 *   put=KEY,VALUE  get=RANK,KEY[,OPTION...]   of the other; RANK may be "all"
 *   barrier  touch=FILE  await=FILE  abort  die  finalize
 */
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	WORDS_MAX = 8
};

static pmix_proc_t self, other;
static pmix_info_t options[WORDS_MAX + 1];
static size_t option_count;

static void add_option(const char *key, const void *value,
		       pmix_data_type_t type)
{
	PMIx_Info_load(&options[option_count++], key, value, type);
}

static void read_option(const char *word)
{
	static const struct {
		const char *word, *key;
		pmix_data_type_t type;
		uint8_t value;
	} choices[] = {
		{ "step", PMIX_RANGE, PMIX_DATA_RANGE, PMIX_RANGE_NAMESPACE },
		{ "host", PMIX_RANGE, PMIX_DATA_RANGE, PMIX_RANGE_LOCAL },
		{ "global", PMIX_RANGE, PMIX_DATA_RANGE, PMIX_RANGE_GLOBAL },
		{ "custom", PMIX_RANGE, PMIX_DATA_RANGE, PMIX_RANGE_CUSTOM },
		{ "once", PMIX_PERSISTENCE, PMIX_PERSIST,
		  PMIX_PERSIST_FIRST_READ },
		{ "lasting", PMIX_PERSISTENCE, PMIX_PERSIST,
		  PMIX_PERSIST_SESSION },
		{ "collect", PMIX_COLLECT_DATA, PMIX_BOOL, true },
	};

	for (size_t i = 0; i < sizeof(choices) / sizeof(*choices); i++)
		if (!strcmp(word, choices[i].word))
			add_option(choices[i].key, &choices[i].value,
				   choices[i].type);
	if (!strncmp(word, "wait", 4))
		add_option(PMIX_WAIT, &(int){ (int)strtol(word + 4, NULL, 10) },
			   PMIX_INT);
	if (!strcmp(word, "timeout"))
		add_option(PMIX_TIMEOUT, &(int){ 1 }, PMIX_INT);
}

static void print_value(const pmix_value_t *value)
{
	if (value->type == PMIX_STRING)
		printf(" %s", value->data.string);
	else if (value->type == PMIX_UINT32)
		printf(" #%u", value->data.uint32);
	else
		printf(" -");
}

static void print_status(const char *action, pmix_status_t status)
{
	static const struct {
		pmix_status_t status;
		const char *word;
	} words[] = {
		{ PMIX_SUCCESS, "ok" },
		{ PMIX_ERR_NOT_FOUND, "not-found" },
		{ PMIX_ERR_TIMEOUT, "timeout" },
		{ PMIX_ERR_UNREACH, "unreachable" },
		{ PMIX_ERR_DUPLICATE_KEY, "duplicate" },
		{ PMIX_ERR_NOT_SUPPORTED, "unsupported" },
		{ PMIX_ERR_BAD_PARAM, "invalid" },
	};
	const char *word = PMIx_Error_string(status);

	for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++)
		if (words[i].status == status)
			word = words[i].word;
	printf("%u %s %s", self.rank, action, word);
}

/* "#7" is a number. */
static void publish(const char *key, const char *text)
{
	if (*text == '#')
		add_option(key, &(uint32_t){ strtoul(text + 1, NULL, 10) },
			   PMIX_UINT32);
	else
		add_option(key, text, PMIX_STRING);
	print_status("publish", PMIx_Publish(options, option_count));
}

static void look_up(char *keys)
{
	pmix_pdata_t found[WORDS_MAX] = { 0 };
	pmix_status_t status;
	size_t count = 0;

	while (keys) {
		const char *key = strsep(&keys, "+");

		PMIX_LOAD_KEY(found[count].key, key);
		count++;
	}
	status = PMIx_Lookup(found, count, options, option_count);
	if (status == PMIX_ERR_PARTIAL_SUCCESS)
		status = PMIX_SUCCESS;
	print_status("lookup", status);
	for (size_t i = 0; i < count && status == PMIX_SUCCESS; i++)
		print_value(&found[i].value);
}

static void meet(const char *key)
{
	pmix_pdata_t found = { 0 };

	PMIX_LOAD_KEY(found.key, key);
	read_option("wait");
	if (PMIx_Lookup(&found, 1, options, option_count) != PMIX_SUCCESS)
		exit(3);
	PMIX_LOAD_PROCID(&other, found.proc.nspace, PMIX_RANK_WILDCARD);
}

static void put(const char *key, const char *text)
{
	pmix_value_t value = { .type = PMIX_STRING };

	if (asprintf(&value.data.string, "%s%u", text, self.rank) < 0 ||
	    PMIx_Put(PMIX_GLOBAL, key, &value) || PMIx_Commit())
		exit(3);
	free(value.data.string);
}

static void get(const char *rank, const char *key)
{
	pmix_proc_t owner = other;
	pmix_value_t *value = NULL;

	if (strcmp(rank, "all") != 0)
		owner.rank = strtoul(rank, NULL, 10);
	print_status("get",
		     PMIx_Get(&owner, key, options, option_count, &value));
	if (value)
		print_value(value);
}

/* Returns whether it is one of them. */
static bool act_with_result(const char *action, char **words)
{
	pmix_proc_t both[] = { self, other };
	char *keys[] = { words[0], NULL };

	both[0].rank = PMIX_RANK_WILDCARD;
	if (!strcmp(action, "publish"))
		publish(words[0], words[1]);
	else if (!strcmp(action, "lookup"))
		look_up(words[0]);
	else if (!strcmp(action, "unpublish"))
		print_status(action,
			     PMIx_Unpublish(**words ? keys : NULL, NULL, 0));
	else if (!strcmp(action, "get"))
		get(words[0], words[1]);
	else if (!strcmp(action, "connect"))
		print_status(action,
			     PMIx_Connect(both, 2, options, option_count));
	else if (!strcmp(action, "disconnect"))
		print_status(action,
			     PMIx_Disconnect(both, 2, options, option_count));
	else if (!strcmp(action, "fence"))
		print_status(action,
			     PMIx_Fence(both, 2, options, option_count));
	else
		return false;
	return true;
}

static void act(const char *action, char **words)
{
	if (act_with_result(action, words))
		printf("\n");
	else if (!strcmp(action, "meet"))
		meet(words[0]);
	else if (!strcmp(action, "other"))
		PMIX_LOAD_PROCID(&other, words[0], PMIX_RANK_WILDCARD);
	else if (!strcmp(action, "put"))
		put(words[0], words[1]);
	else if (!strcmp(action, "barrier"))
		PMIx_Fence(NULL, 0, NULL, 0);
	else if (!strcmp(action, "touch"))
		fclose(fopen(words[0], "w"));
	else if (!strcmp(action, "await"))
		while (access(words[0], F_OK))
			usleep(10 * 1000);
	else if (!strcmp(action, "abort"))
		PMIx_Abort(7, "on purpose", NULL, 0);
	else if (!strcmp(action, "die"))
		_exit(9);
	else if (!strcmp(action, "finalize"))
		PMIx_Finalize(NULL, 0);
	else
		exit(2);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	char none[] = "";

	if (PMIx_Init(&self, NULL, 0) != PMIX_SUCCESS)
		return 1;
	for (int i = 1; i < argc; i++) {
		char *rest, *action, *words[WORDS_MAX] = { none, none };
		unsigned long rank = strtoul(argv[i], &rest, 10);

		if (*rest == ':' && rank != self.rank)
			continue;
		rest += *rest == ':';
		action = strsep(&rest, "=");
		memset(options, 0, sizeof(options));
		option_count = 0;
		for (int word = 0; rest && word < WORDS_MAX; word++) {
			words[word] = rest;
			strsep(&rest, ",");
			read_option(words[word]);
		}
		act(action, words);
	}
	return PMIx_Initialized() && PMIx_Finalize(NULL, 0) != PMIX_SUCCESS;
}
