#include "common/offer.h"

#include <strings.h>

/* The first names of the three come first. */
static const struct {
	const char *word;
	uint32_t offers;
} names[] = {
	{ "pmix", OFFER_PMIX },	 { "pmi1", OFFER_PMI1 },
	{ "pmi2", OFFER_PMI2 },	 { "pmi-1", OFFER_PMI1 },
	{ "pmi-2", OFFER_PMI2 }, { "pmi", OFFER_PMI1 | OFFER_PMI2 },
	{ "all", OFFER_ALL },
};

uint32_t offers_parse(const char *word)
{
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (!strcasecmp(word, names[i].word))
			return names[i].offers;
	return 0;
}

void offers_print(uint32_t offers, struct blob *text)
{
	for (size_t i = 0; offers && i < COUNT_OF(names); i++) {
		if (!(offers & names[i].offers))
			continue;
		offers &= ~names[i].offers;
		blob_print(text, "%s%s", names[i].word, offers ? "," : "");
	}
}

struct report report_not_offered(const char *node, enum offer spoken,
				 uint32_t withheld)
{
	struct blob *text = blob_create();
	struct report report;

	offers_print(spoken, text);
	blob_print(text, ", and this step is offered only ");
	offers_print(OFFER_ALL & ~withheld, text);
	report = report_make(
		REPORT_FATAL, 1,
		"a rank on %s speaks %s: see WIREUP_PROTOCOLS, and WireupProtocols in mpi.conf",
		node, blob_text(text));
	blob_drop(text);
	return report;
}
