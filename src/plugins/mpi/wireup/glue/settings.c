#include "glue/settings.h"

#include "glue/hooks.h"

enum {
	KILL_SLACK_S = 5,
	/* Our keys, two of slurm.conf's, and the end. */
	OPTION_COUNT = SITE_KEY_COUNT + 3,
};

/*
 * Since 23.11 slurmstepd gets only a part of slurm.conf, so slurmd sends these
 * along with mpi.conf's keys.
 */
static char srun_ports_key[] = "SrunPortRange";
static char mpi_ports_key[] = "MpiParams";

/* Holds what Slurm has handed us, in a daemon. */
static struct site site;
static bool has_site;

static struct port_range srun_ports(void)
{
	const uint16_t *ports = slurm_conf.srun_port_range;

	return ports ? (struct port_range){ ports[0], ports[1] }
		     : (struct port_range){ 0 };
}

struct settings settings_get(void)
{
	struct settings settings = {
		.site = has_site ? site : site_defaults(),
		.srun_ports = srun_ports(),
		.cancel_patience_ms =
			(slurm_conf.kill_wait + KILL_SLACK_S) * 1000,
	};

	slurm_setup_addr(&settings.listen_address, 0);
	return settings;
}

/* Slurm would silently drop all after a blank: the "min" of "2 min". */
static int take_rest_of_line(void **data, slurm_parser_enum_t type,
			     const char *key, const char *value,
			     const char *line, char **leftover)
{
	*data = xstrdup_printf("%s%s", value, *leftover);
	*leftover += strlen(*leftover);
	return 1;
}

/* All are strings to Slurm, for which a bad typed value is fatal. */
static void list_options(s_p_options_t options[OPTION_COUNT])
{
	for (enum site_key key = 0; key < SITE_KEY_COUNT; key++)
		*options++ = (s_p_options_t){ .key = (char *)site_key_name(key),
					      .type = S_P_STRING,
					      .handler = take_rest_of_line };
	*options++ =
		(s_p_options_t){ .key = srun_ports_key, .type = S_P_STRING };
	*options++ =
		(s_p_options_t){ .key = mpi_ports_key, .type = S_P_STRING };
	*options = (s_p_options_t){ 0 };
}

void mpi_p_conf_options(s_p_options_t **all_options, int *count)
{
	s_p_options_t options[OPTION_COUNT];

	list_options(options);
	transfer_s_p_options(all_options, options, count);
}

static void take_key(const s_p_hashtbl_t *table, enum site_key key)
{
	char *text = NULL;

	if (s_p_get_string(&text, site_key_name(key), table) &&
	    !site_set(&site, key, text)) {
		char *quote = site_quote(text);

		error("wireup: ignoring %s=%s in mpi.conf: it takes %s",
		      site_key_name(key), quote, site_key_forms(key));
		free(quote);
	}
	xfree(text);
}

static void take_ports(const s_p_hashtbl_t *table, const char *key,
		       struct port_range *ports)
{
	char *text = NULL;

	if (s_p_get_string(&text, key, table))
		port_range_parse(text, ports);
	xfree(text);
}

void mpi_p_conf_set(s_p_hashtbl_t *table)
{
	site = site_defaults();
	has_site = table;
	if (!table)
		return;
	for (enum site_key key = 0; key < SITE_KEY_COUNT; key++)
		take_key(table, key);
	take_ports(table, srun_ports_key, &site.srun_ports);
	take_ports(table, mpi_ports_key, &site.mpi_ports);
}

/* Frees the text, which may be NULL. */
static void put(s_p_hashtbl_t *table, const char *key, char *text)
{
	char *quoted = text ? must_format("\"%s\"", text) : NULL;

	if (quoted)
		s_p_parse_pair(table, key, quoted);
	free(quoted);
	free(text);
}

/* What slurmd sends to each slurmstepd. */
s_p_hashtbl_t *mpi_p_conf_get(void)
{
	s_p_options_t options[OPTION_COUNT];
	s_p_hashtbl_t *table;

	list_options(options);
	table = s_p_hashtbl_create(options);
	for (enum site_key key = 0; key < SITE_KEY_COUNT; key++)
		put(table, site_key_name(key), site_print(&site, key));
	put(table, srun_ports_key, port_range_print(srun_ports()));
	put(table, mpi_ports_key,
	    port_range_print(port_range_of_mpi_params(slurm_conf.mpi_params)));
	return table;
}

slurm_list_t mpi_p_conf_get_printable(void)
{
	slurm_list_t pairs = list_create(destroy_config_key_pair);

	for (enum site_key key = 0; key < SITE_KEY_COUNT; key++) {
		config_key_pair_t *pair = xmalloc(sizeof(*pair));
		char *value = site_print(&site, key);

		pair->name = xstrdup(site_key_name(key));
		pair->value = xstrdup(value);
		list_append(pairs, pair);
		free(value);
	}
	return pairs;
}
