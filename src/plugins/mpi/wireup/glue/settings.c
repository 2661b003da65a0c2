#include "glue/settings.h"

#include "common/alloc.h"
#include "common/number.h"
#include "glue/hooks.h"

enum {
	SECONDS_MAX = 86400,
	KILL_SLACK_S = 5,
};

enum key {
	KEY_LINGER,
	KEY_RANK_PORTS,
	KEY_TIMEOUT,
	KEY_COUNT,
};

static bool is_seconds(const char *text)
{
	uint32_t seconds;

	return parse_u32(text, &seconds) && seconds && seconds <= SECONDS_MAX;
}

static bool is_port_range(const char *text)
{
	struct port_range range;

	return port_range_parse(text, &range);
}

/* All are strings to Slurm, for which a bad typed value is fatal. */
static s_p_options_t options[KEY_COUNT + 1] = {
	[KEY_LINGER] = { .key = "WireupLinger", .type = S_P_STRING },
	[KEY_RANK_PORTS] = { .key = "WireupRankPorts", .type = S_P_STRING },
	[KEY_TIMEOUT] = { .key = "WireupTimeout", .type = S_P_STRING },
};

static const struct {
	bool (*is_valid)(const char *text);
	const char *forms;
	const char *fallback;
} rules[KEY_COUNT] = {
	[KEY_LINGER] = { is_seconds, "seconds, from 1 to 86400", "60" },
	[KEY_RANK_PORTS] = { is_port_range, "LOW-HIGH, such as 61000-61999",
			     NULL },
	[KEY_TIMEOUT] = { is_seconds, "seconds, from 1 to 86400", "60" },
};

/* Valid, or NULL. */
static char *values[KEY_COUNT];

static const char *value_of(enum key key)
{
	return values[key] ? values[key] : rules[key].fallback;
}

struct settings settings_get(void)
{
	const uint16_t *srun_ports = slurm_conf.srun_port_range;
	struct settings settings = { 0 };

	if (srun_ports)
		settings.srun_ports =
			(struct port_range){ srun_ports[0], srun_ports[1] };
	if (values[KEY_RANK_PORTS])
		port_range_parse(values[KEY_RANK_PORTS], &settings.rank_ports);
	else
		settings.rank_ports = port_range_for_ranks(settings.srun_ports);
	parse_u32(value_of(KEY_TIMEOUT), &settings.timeout_s);
	parse_u32(value_of(KEY_LINGER), &settings.linger_s);
	settings.cancel_patience_ms =
		(slurm_conf.kill_wait + KILL_SLACK_S) * 1000;
	slurm_setup_addr(&settings.listen_address, 0);
	return settings;
}

void mpi_p_conf_options(s_p_options_t **all_options, int *count)
{
	transfer_s_p_options(all_options, options, count);
}

void mpi_p_conf_set(s_p_hashtbl_t *table)
{
	for (enum key key = 0; key < KEY_COUNT; key++) {
		xfree(values[key]);
		if (!table ||
		    !s_p_get_string(&values[key], options[key].key, table) ||
		    rules[key].is_valid(values[key]))
			continue;
		error("wireup: ignoring %s=%s in mpi.conf: it takes %s",
		      options[key].key, values[key], rules[key].forms);
		xfree(values[key]);
	}
}

s_p_hashtbl_t *mpi_p_conf_get(void)
{
	s_p_hashtbl_t *table = s_p_hashtbl_create(options);

	for (enum key key = 0; key < KEY_COUNT; key++)
		if (values[key])
			s_p_parse_pair(table, options[key].key, values[key]);
	return table;
}

slurm_list_t mpi_p_conf_get_printable(void)
{
	slurm_list_t pairs = list_create(destroy_config_key_pair);

	for (enum key key = 0; key < KEY_COUNT; key++) {
		config_key_pair_t *pair = xmalloc(sizeof(*pair));

		pair->name = xstrdup(options[key].key);
		pair->value = xstrdup(value_of(key));
		list_append(pairs, pair);
	}
	return pairs;
}
