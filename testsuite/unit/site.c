#include "common/site.h"

#include <ctype.h>

#include "harness.h"

struct example {
	enum site_key key;
	const char *typed, *plain;
};

static const struct example examples[] = {
	{ SITE_LINGER, "1", "1" },
	{ SITE_TIMEOUT, "86400", "86400" },
	{ SITE_TIMEOUT, "090 s", "90" },
	{ SITE_NODE_PORTS, "1024-65535", "1024-65535" },
	{ SITE_RANK_PORTS, "7000 - 7000", "7000-7000" },
	{ SITE_PROTOCOLS, "pmi2, pmix", "pmix,pmi2" },
	{ SITE_PROTOCOLS, "pmi-1 pmi-1,", "pmi1" },
	{ SITE_PROTOCOLS, "pmi", "pmi1,pmi2" },
	{ SITE_PROTOCOLS, "all", "pmix,pmi1,pmi2" },
	{ SITE_RELAY, "true", "yes" },
	{ SITE_RELAY, "off", "no" },
	{ SITE_RELAY, "0", "no" },
	{ SITE_NETWORK, "10.1.0.0/16, fd00:0::/64", "10.1.0.0/16,fd00::/64" },
	{ SITE_NETWORK, "ib0 eth0.7", "ib0,eth0.7" },
	{ SITE_SCRATCH, "/Local disk/%n", "/Local disk/%n" },
};

static void expect_value(const struct site *site, enum site_key key,
			 const char *plain)
{
	char *text = site_print(site, key);

	ck_assert_pstr_eq(text, plain);
	free(text);
}

static const char *some_blanks(void)
{
	static const char *const blanks[] = { "", " ", "\t", "\r", " \r\n" };

	return blanks[random_below(COUNT_OF(blanks))];
}

SEEDED_TEST(case_blanks_and_quotes_change_no_value, 500)
{
	static const char *const quotes[] = { "", "'", "\"" };
	const struct example *example =
		&examples[random_below(COUNT_OF(examples))];
	const char *quote = quotes[random_below(COUNT_OF(quotes))];
	char *typed =
		must_format("%s%s%s%s%s%s", some_blanks(), quote, some_blanks(),
			    example->typed, quote, some_blanks());
	bool keeps_case = example->key == SITE_SCRATCH || strstr(typed, "ib0");
	struct site site = site_defaults();

	for (char *c = typed; *c && !keeps_case; c++)
		if (one_in(2))
			*c = (char)toupper(*c);
	ck_assert_msg(site_set(&site, example->key, typed), "[%s]", typed);
	expect_value(&site, example->key, example->plain);
	free(typed);
}

TEST(a_bad_value_changes_nothing)
{
	static const struct example bad[] = {
		{ SITE_TIMEOUT, "0", "60" },
		{ SITE_TIMEOUT, "86401", "60" },
		{ SITE_TIMEOUT, "2 min", "60" },
		{ SITE_TIMEOUT, "1.5", "60" },
		{ SITE_TIMEOUT, "1,000", "60" },
		{ SITE_LINGER, "-1", "60" },
		{ SITE_LINGER, "4294967297", "60" },
		{ SITE_NODE_PORTS, "7000", NULL },
		{ SITE_NODE_PORTS, "22-8000", NULL },
		{ SITE_NODE_PORTS, "8000-7000", NULL },
		{ SITE_RANK_PORTS, "7000-7100,8000-8100", NULL },
		{ SITE_RANK_PORTS, "70 00-8000", NULL },
		{ SITE_PROTOCOLS, "pmix,pmi3", "pmix,pmi1,pmi2" },
		{ SITE_PROTOCOLS, ",", "pmix,pmi1,pmi2" },
		{ SITE_RELAY, "maybe", "yes" },
		{ SITE_RELAY, "''no''", "yes" },
		{ SITE_NETWORK, "10.1.0.0", NULL },
		{ SITE_NETWORK, "fd00::", NULL },
		{ SITE_NETWORK, "10.1/16", NULL },
		{ SITE_NETWORK, "10.1.0.0/33", NULL },
		{ SITE_NETWORK, "10.1.0.0/255.255.0.0", NULL },
		{ SITE_NETWORK, "ib0;eth0", NULL },
		{ SITE_NETWORK, "a,b,c,d,e,f,g,h,i", NULL },
		{ SITE_NETWORK, "sixteen_letters_", NULL },
		{ SITE_SCRATCH, "scratch", NULL },
		{ SITE_SCRATCH, "/a\"b", NULL },
	};

	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		struct site site = site_defaults();

		ck_assert_msg(!site_set(&site, bad[i].key, bad[i].typed),
			      "[%s]", bad[i].typed);
		expect_value(&site, bad[i].key, bad[i].plain);
	}
}

/* That is how a value gets from slurmd to slurmstepd. */
SEEDED_TEST(whatever_is_accepted_prints_as_a_value_that_means_the_same, 3000)
{
	static const char noise[] = "0123456789-,./: \"'\\%\t\xff"
				    "abfimpx";
	const struct example *example =
		&examples[random_below(COUNT_OF(examples))];
	struct site first = site_defaults(), second = first;
	char *typed = must_strdup(example->typed);

	do {
		typed[random_below(strlen(typed))] =
			noise[random_below(strlen(noise))];
	} while (one_in(2));
	if (site_set(&first, example->key, typed)) {
		char *plain = site_print(&first, example->key);

		EXPECT(!strchr(plain, '"') &&
		       site_set(&second, example->key, plain));
		expect_value(&second, example->key, plain);
		free(plain);
	}
	free(typed);
}

static void note(void *owner, const char *text)
{
	blob_print(owner, "%s\n", text);
}

static void override(struct site *site, const char *variable,
		     const char *complaint)
{
	char *env[] = { must_strdup("WIREUP_TIMEOUT_NOT=x"),
			must_strdup(variable), NULL };
	struct blob *complaints = blob_create();

	site_override(site, env, note, complaints);
	if (complaint)
		EXPECT_CONTAINS(blob_text(complaints), complaint);
	else
		EXPECT(!complaints->size);
	blob_drop(complaints);
	free(env[0]);
	free(env[1]);
}

TEST(users_narrow_what_the_site_allows_and_never_widen_it)
{
	struct site site = site_defaults();

	override(&site, "WIREUP_PROTOCOLS=pmix,pmi2", NULL);
	override(&site, "WIREUP_PROTOCOLS=pmi", NULL);
	override(&site, "WIREUP_PROTOCOLS=pmix", "beyond WireupProtocols=pmi2");
	override(&site, "WIREUP_RELAY=no", NULL);
	override(&site, "WIREUP_RELAY=yes", "beyond WireupRelay=no");
	override(&site, "WIREUP_LINGER=5", NULL);
	override(&site, "WIREUP_LINGER=6", "beyond WireupLinger=5");
	override(&site, "WIREUP_TIMEOUT=600", NULL);
	override(&site, "WIREUP_TIMEOUT=", NULL);
	override(&site, "WIREUP_TIMEOUT=\033[2J",
		 "ignoring WIREUP_TIMEOUT=?[2J: it takes seconds");
	EXPECT(site.protocols == OFFER_PMI2 && !site.may_relay);
	EXPECT(site.linger_s == 5 && site.timeout_s == 600);
}

TEST(users_ask_for_forwarding_and_to_survive_failures)
{
	struct site site = site_defaults();

	override(&site, "WIREUP_FORWARD=maybe", "it takes 1 or 0");
	override(&site, "WIREUP_ON_FAILURE=go", "it takes end or notify");
	EXPECT(!site.forwarding && !site.surviving);
	override(&site, "WIREUP_FORWARD=1\r", NULL);
	override(&site, "WIREUP_ON_FAILURE= Notify ", NULL);
	EXPECT(site.forwarding && site.surviving);
	override(&site, "OMPI_MCA_mpi_ft_enable=0", NULL);
	EXPECT(!site.surviving);
	override(&site, "OMPI_MCA_mpi_ft_enable=true", NULL);
	EXPECT(site.surviving);
}

TEST(users_choose_no_port_network_or_folder)
{
	struct site site = site_defaults();

	override(&site, "WIREUP_NODE_PORTS=7000-7001", "only the admin");
	override(&site, "WIREUP_NETWORK=eth1", "only the admin");
	override(&site, "WIREUP_SCRATCH=/etc", "only the admin");
	override(&site, "WIREUP_RANK_PORTS=7000-7001", NULL);
	EXPECT(!site.node_ports.low && !site.rank_ports.low);
	EXPECT(!site.networks.count && !*site.scratch);
}

static void expect_plan(struct port_plan plan, const char *list)
{
	char *text = port_plan_print(&plan);

	ck_assert_str_eq(text, list);
	free(text);
}

TEST(our_keys_come_before_mpi_params_and_that_before_srun_port_range)
{
	const char *reserved = "12001-12003,12099";
	struct site site = site_defaults();

	EXPECT(!site_node_ports(&site, reserved).range.low);
	site.srun_ports = (struct port_range){ 60001, 60100 };
	expect_plan(site_node_ports(&site, reserved), "60001-60100");
	expect_plan(site_rank_ports(&site, reserved), "60026-60100");
	site.mpi_ports =
		port_range_of_mpi_params("other,ports=12000-12099,more");
	expect_plan(site_node_ports(&site, NULL), "12000-12099");
	expect_plan(site_rank_ports(&site, reserved),
		    "12001-12003,12099-12099,12000-12099");
	EXPECT(site_set(&site, SITE_NODE_PORTS, "7000-7009"));
	EXPECT(site_set(&site, SITE_RANK_PORTS, "8000-8009"));
	expect_plan(site_node_ports(&site, reserved), "7000-7009");
	expect_plan(site_rank_ports(&site, reserved), "8000-8009");
}

SEEDED_TEST(no_list_of_reserved_ports_leads_out_of_the_range, 300)
{
	struct port_plan plan = { .range = { 1000, 1100 } };
	struct blob *list = blob_create();

	do {
		blob_print(list, "%u%c",
			   one_in(40) ? random_below(70000)
				      : 998 + random_below(105),
			   one_in(20) ? '-' : ',');
	} while (!one_in(50));
	port_plan_reserve(&plan, blob_text(list));
	EXPECT(plan.reserved_count <= RESERVED_RANGES_MAX);
	for (uint32_t i = 0; i < plan.reserved_count; i++)
		EXPECT(port_range_has(plan.range, plan.reserved[i].low) &&
		       port_range_has(plan.range, plan.reserved[i].high));
	blob_drop(list);
}
