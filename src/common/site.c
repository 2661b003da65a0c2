#include "common/site.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/number.h"

enum {
	SECONDS_DEFAULT = 60,
	SECONDS_MAX = 86400,
	/* Users cannot listen below it, and root must not for them. */
	LOWEST_PORT = 1024,
	/* Of a bad value, in a message. */
	QUOTE_MAX = 80,
};

#define BLANKS " \t\r\n"
#define SECONDS_FORMS "seconds, from 1 to 86400"
#define PORTS_FORMS "LOW-HIGH, from 1024 to 65535, such as 61000-61999"

static const struct {
	const char *name;
	/* NULL for one that wireup itself sets, and so steps inherit. */
	const char *variable;
	const char *forms;
} keys[SITE_SETTING_COUNT] = {
	[SITE_LINGER] = { "WireupLinger", "WIREUP_LINGER", SECONDS_FORMS },
	[SITE_NETWORK] = { "WireupNetwork", "WIREUP_NETWORK",
			   "up to 8 interfaces or subnets, such as ib0 or 10.1.0.0/16,fd00:1::/64" },
	[SITE_NODE_PORTS] = { "WireupNodePorts", "WIREUP_NODE_PORTS",
			      PORTS_FORMS },
	[SITE_PROTOCOLS] = { "WireupProtocols", "WIREUP_PROTOCOLS",
			     "all, or any of pmix, pmi1 and pmi2, with commas" },
	[SITE_RANK_PORTS] = { "WireupRankPorts", NULL, PORTS_FORMS },
	[SITE_RELAY] = { "WireupRelay", "WIREUP_RELAY", "yes or no" },
	[SITE_SCRATCH] = { "WireupScratch", "WIREUP_SCRATCH",
			   "a folder's full path of under 256 bytes, such as /scratch/%n" },
	[SITE_TIMEOUT] = { "WireupTimeout", "WIREUP_TIMEOUT", SECONDS_FORMS },
	[SITE_FORWARD] = { NULL, "WIREUP_FORWARD", "1 or 0" },
	[SITE_ON_FAILURE] = { NULL, "WIREUP_ON_FAILURE", "end or notify" },
};

struct site site_defaults(void)
{
	return (struct site){ .linger_s = SECONDS_DEFAULT,
			      .timeout_s = SECONDS_DEFAULT,
			      .protocols = OFFER_ALL,
			      .may_relay = true };
}

const char *site_key_name(enum site_key key)
{
	return keys[key].name;
}

const char *site_key_forms(enum site_key key)
{
	return keys[key].forms;
}

static char *trim_blanks(char *text)
{
	size_t length;

	text += strspn(text, BLANKS);
	length = strlen(text);
	while (length && strchr(BLANKS, text[length - 1]))
		text[--length] = '\0';
	return text;
}

/* Takes off the blanks and one pair of quotes around it. */
static char *trim(char *text)
{
	size_t length;

	text = trim_blanks(text);
	length = strlen(text);
	if (length < 2 || !strchr("\"'", *text) || text[length - 1] != *text)
		return text;
	text[length - 1] = '\0';
	return trim_blanks(text + 1);
}

static bool is_among(const char *text, const char *const *words)
{
	while (*words && strcasecmp(text, *words))
		words++;
	return *words;
}

static bool parse_seconds(const char *text, uint32_t *seconds)
{
	static const char *const units[] = { "", "s", "sec", "seconds", NULL };

	return scan_u32(&text, seconds) && *seconds &&
	       *seconds <= SECONDS_MAX &&
	       is_among(text + strspn(text, BLANKS), units);
}

static bool parse_flag(const char *text, bool *flag)
{
	static const char *const yes[] = {
		"yes", "y", "true", "on", "1", NULL
	};
	static const char *const no[] = {
		"no", "n", "false", "off", "0", NULL
	};

	*flag = is_among(text, yes);
	return *flag || is_among(text, no);
}

static bool parse_ports(char *text, struct port_range *range)
{
	const char *low = trim(strsep(&text, "-"));
	char *plain = must_format("%s-%s", low, text ? trim(text) : "");
	bool valid = port_range_parse(plain, range);

	free(plain);
	return valid && range->low >= LOWEST_PORT;
}

/* NULL after the last. */
static char *next_word(char **list)
{
	return strtok_r(*list, BLANKS ",", list);
}

static bool parse_protocols(char *list, uint32_t *protocols)
{
	*protocols = 0;
	for (const char *word; (word = next_word(&list));) {
		if (!offers_parse(word))
			return false;
		*protocols |= offers_parse(word);
	}
	return *protocols;
}

static bool parse_networks(char *list, struct networks *networks)
{
	networks->count = 0;
	for (const char *word; (word = next_word(&list));)
		if (networks->count == NETWORKS_MAX ||
		    !network_parse(word, &networks->each[networks->count++]))
			return false;
	return networks->count;
}

static bool parse_path(const char *text, char path[SCRATCH_PATH_MAX])
{
	if (*text != '/' || strlen(text) >= SCRATCH_PATH_MAX)
		return false;
	for (const char *c = text; *c; c++)
		if (iscntrl((unsigned char)*c) || *c == '"')
			return false;
	memcpy(path, text, strlen(text) + 1);
	return true;
}

static bool parse(struct site *site, enum site_key key, char *text)
{
	switch (key) {
	case SITE_LINGER:
		return parse_seconds(text, &site->linger_s);
	case SITE_NETWORK:
		return parse_networks(text, &site->networks);
	case SITE_NODE_PORTS:
		return parse_ports(text, &site->node_ports);
	case SITE_PROTOCOLS:
		return parse_protocols(text, &site->protocols);
	case SITE_RANK_PORTS:
		return parse_ports(text, &site->rank_ports);
	case SITE_RELAY:
		return parse_flag(text, &site->may_relay);
	case SITE_SCRATCH:
		return parse_path(text, site->scratch);
	case SITE_FORWARD:
		return parse_flag(text, &site->forwarding);
	case SITE_ON_FAILURE:
		site->surviving = !strcasecmp(text, "notify");
		return site->surviving || !strcasecmp(text, "end");
	default:
		return parse_seconds(text, &site->timeout_s);
	}
}

bool site_set(struct site *site, enum site_key key, const char *text)
{
	struct site changed = *site;
	char *copy = must_strdup(text);
	bool valid = parse(&changed, key, trim(copy));

	free(copy);
	if (valid)
		*site = changed;
	return valid;
}

char *site_quote(const char *text)
{
	char *copy = must_strdup(text);
	struct report line =
		report_make(REPORT_NOTICE, 0, "%.*s", QUOTE_MAX, trim(copy));

	free(copy);
	return must_strdup(line.text);
}

static char *print_list(const struct site *site, enum site_key key)
{
	struct blob *list = blob_create();
	char *text;

	if (key == SITE_PROTOCOLS)
		offers_print(site->protocols, list);
	else
		networks_print(&site->networks, list);
	text = list->size ? must_strdup(blob_text(list)) : NULL;
	blob_drop(list);
	return text;
}

char *site_print(const struct site *site, enum site_key key)
{
	switch (key) {
	case SITE_LINGER:
		return must_format("%u", site->linger_s);
	case SITE_NODE_PORTS:
		return port_range_print(site->node_ports);
	case SITE_RANK_PORTS:
		return port_range_print(site->rank_ports);
	case SITE_RELAY:
		return must_strdup(site->may_relay ? "yes" : "no");
	case SITE_SCRATCH:
		return *site->scratch ? must_strdup(site->scratch) : NULL;
	case SITE_TIMEOUT:
		return must_format("%u", site->timeout_s);
	default:
		return print_list(site, key);
	}
}

static bool is_for_users(enum site_key key)
{
	return key == SITE_LINGER || key == SITE_PROTOCOLS ||
	       key == SITE_RELAY || key == SITE_TIMEOUT ||
	       key >= SITE_KEY_COUNT;
}

/* Returns why the value is ignored, which the caller frees; or NULL. */
static char * override(struct site *site, enum site_key key, const char *value)
{
	struct site wish = *site;
	char *limit, *why;

	if (!is_for_users(key))
		return must_format("only the admin sets it, as %s in mpi.conf",
				   keys[key].name);
	if (!site_set(&wish, key, value))
		return must_format("it takes %s", keys[key].forms);
	wish.protocols &= site->protocols;
	if (wish.protocols && wish.may_relay <= site->may_relay &&
	    wish.linger_s <= site->linger_s) {
		*site = wish;
		return NULL;
	}
	limit = site_print(site, key);
	why = must_format("it cannot go beyond %s=%s in mpi.conf",
			  keys[key].name, limit);
	free(limit);
	return why;
}

static const char *find_variable(char *const *env, const char *name)
{
	size_t length = strlen(name);

	for (; *env; env++)
		if (!strncmp(*env, name, length) && (*env)[length] == '=')
			return *env + length + 1;
	return "";
}

/* Open MPI takes these words for true, and any number but 0. */
static bool is_in_ulfm_mode(char *const *env)
{
	static const char *const yes[] = { "true", "t", "enabled",
					   "yes",  "y", NULL };
	const char *value = find_variable(env, "OMPI_MCA_mpi_ft_enable");

	return strtol(value, NULL, 10) || is_among(value, yes);
}

void site_override(struct site *site, char *const *env,
		   void (*complain)(void *owner, const char *text), void *owner)
{
	site->surviving = is_in_ulfm_mode(env);
	for (enum site_key key = 0; key < SITE_SETTING_COUNT; key++) {
		const char *name = keys[key].variable;
		const char *value = name ? find_variable(env, name) : "";
		char *why = *value ? override(site, key, value) : NULL;
		char *quote, *complaint;

		if (!why)
			continue;
		quote = site_quote(value);
		complaint = must_format("ignoring %s=%s: %s", name, quote, why);
		complain(owner, complaint);
		free(complaint);
		free(quote);
		free(why);
	}
}

static struct port_plan plan(const struct site *site, enum site_key key,
			     struct port_range own, struct port_range fallback,
			     const char *reserved)
{
	struct port_plan plan = { .range = own, .key = keys[key].name };

	if (own.low)
		return plan;
	if (!site->mpi_ports.low)
		return (struct port_plan){ .range = fallback,
					   .key = "SrunPortRange" };
	plan = (struct port_plan){ .range = site->mpi_ports,
				   .key = "MpiParams=ports=" };
	port_plan_reserve(&plan, reserved);
	return plan;
}

struct port_plan site_node_ports(const struct site *site, const char *reserved)
{
	return plan(site, SITE_NODE_PORTS, site->node_ports, site->srun_ports,
		    reserved);
}

struct port_plan site_rank_ports(const struct site *site, const char *reserved)
{
	return plan(site, SITE_RANK_PORTS, site->rank_ports,
		    port_range_for_ranks(site->srun_ports), reserved);
}
