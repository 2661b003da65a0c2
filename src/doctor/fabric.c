/* The libfabric providers that libwireup could use. */
#include <rdma/fabric.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wireup.h>

#include "api/loader.h"
#include "doctor/checks.h"

#define LIST_START "providers: "

static bool is_first_of_provider(const struct fi_info *all,
				 const struct fi_info *info)
{
	while (strcmp(all->fabric_attr->prov_name,
		      info->fabric_attr->prov_name))
		all = all->next;
	return all == info;
}

int providers_main(void)
{
	struct fi_ep_attr endpoint = { .type = FI_EP_MSG };
	struct fi_domain_attr domain = { .mr_mode = ~(FI_MR_LOCAL - 1) };
	struct fi_info hints = { .caps = FI_MSG,
				 .mode = ~0ULL,
				 .ep_attr = &endpoint,
				 .domain_attr = &domain };
	struct fi_info *all = NULL;

	if (libfabric_load()) {
		puts(wireup_error());
		return EXIT_FAILURE;
	}
	if (libfabric.getinfo(LIBFABRIC_API, NULL, NULL, 0, &hints, &all)) {
		puts("no libfabric provider has connected endpoints");
		return EXIT_FAILURE;
	}
	for (const struct fi_info *info = all; info; info = info->next)
		if (is_first_of_provider(all, info))
			printf("%s%s", info == all ? LIST_START : ", ",
			       info->fabric_attr->prov_name);
	putchar('\n');
	libfabric.freeinfo(all);
	return EXIT_SUCCESS;
}

/* A provider may crash or hang as it looks for its hardware. */
void check_fabric(struct host *host)
{
	static const char *const argv[] = { DOCTOR_PATH, "providers", NULL };
	struct answer answer = child_run(argv, environ, patience_s);
	const char *list = strstr(answer.text, LIST_START);
	const char *chosen = getenv("FI_PROVIDER");

	if (list && !answer.failure) {
		found_ok(host->findings, TOPIC_FABRIC, "%.*s",
			 (int)strcspn(list, "\n"), list);
	} else {
		found_warning(
			host->findings, TOPIC_FABRIC,
			"libwireup cannot work (MPI needs none of it): %s",
			answer.failure ? answer.failure : "no provider");
		if (chosen)
			findings_advise(host->findings,
					"unset FI_PROVIDER, which is \"%s\"",
					chosen);
		else
			findings_advise(
				host->findings,
				"install libfabric 1.17 or later, with its tcp or verbs provider");
	}
	answer_clear(&answer);
}
