#include "doctor/protocol.h"

#include <stdlib.h>
#include <string.h>

#define MPICH_CHOICE "MPIR_CVAR_PMI_VERSION"
#define INTEL_CHOICE "I_MPI_PMI_LIBRARY"

struct prediction {
	struct host *host;
	struct libraries *libraries;
	/* The file that holds the MPI, if any. */
	const struct library *mpi;
};

/* A way to a launcher, as a library offers it and as MPICH has it built in. */
static const struct interface {
	enum offer offer;
	const char *name, *function;
	/* What is left of its library in a stripped program. */
	const char *static_mark;
	const char *mpich_choice, *mpich_mark;
} interfaces[] = {
	{ OFFER_PMI1, "PMI-1", "PMI_Init", "cmd=get_my_kvsname", "1",
	  "pmi1_init" },
	{ OFFER_PMI2, "PMI-2", "PMI2_Init", "fullinit", "2", "pmi2_init" },
	{ OFFER_PMIX, "PMIx", "PMIx_Init", "PMIX_SERVER_URI21", "x",
	  "pmix_init" },
};

static const struct interface *const pmi1 = &interfaces[0];
static const struct interface *const pmi2 = &interfaces[1];
static const struct interface *const pmix = &interfaces[2];

static bool is_offered(const struct prediction *prediction,
		       const struct interface *interface)
{
	return prediction->host->site.protocols & interface->offer;
}

/* `why` may be NULL. */
static void report_speech(const struct prediction *prediction,
			  const struct interface *interface, const char *why)
{
	struct host *host = prediction->host;
	char *offered = site_print(&host->site, SITE_PROTOCOLS);

	if (is_offered(prediction, interface)) {
		found_ok(host->findings, TOPIC_PROTOCOL, "%s%s%s",
			 interface->name, why ? ", " : "", why ? why : "");
	} else {
		found_problem(host->findings, TOPIC_PROTOCOL,
			      "%s, but steps are offered only %s",
			      interface->name, offered);
		findings_advise(
			host->findings,
			"unset WIREUP_PROTOCOLS, or have it added to WireupProtocols in mpi.conf");
	}
	free(offered);
}

static void report_library(const struct prediction *prediction,
			   const struct interface *interface,
			   const struct binary *library)
{
	struct findings *findings = prediction->host->findings;
	const char *exchange = "slurm_pmi_send_kvs_comm_set";
	char *why = must_format("through %s", binary_path(library));

	if (interface == pmi1 && (binary_imports(library, exchange) ||
				  binary_defines(library, exchange))) {
		found_warning(
			findings, TOPIC_PROTOCOL,
			"Slurm's own, %s, which talks to srun and bypasses any plugin",
			why);
		findings_advise(findings,
				"use libpmi2 or libpmix in place of libpmi");
	} else {
		report_speech(prediction, interface, why);
	}
	free(why);
}

static const struct binary *find_provider(const struct prediction *prediction,
					  const struct interface *interface)
{
	const struct library *library = libraries_first(
		prediction->libraries, binary_defines, interface->function);

	return library ? library->binary : NULL;
}

static void predict_open_mpi(const struct prediction *prediction)
{
	report_speech(prediction, pmix, NULL);
}

/* It loads the library that it is told to, and else speaks PMI-1 itself. */
static void predict_intel(const struct prediction *prediction)
{
	const char *name = getenv(INTEL_CHOICE);
	const struct binary *library = NULL;

	if (name && *name)
		library = libraries_open(prediction->libraries, prediction->mpi,
					 name);
	for (size_t i = COUNT_OF(interfaces); library && i--;) {
		if (binary_defines(library, interfaces[i].function)) {
			report_library(prediction, &interfaces[i], library);
			return;
		}
	}
	if (!name || !*name) {
		report_speech(prediction, pmi1, NULL);
		return;
	}
	found_warning(prediction->host->findings, TOPIC_PROTOCOL,
		      "PMI-1, since " INTEL_CHOICE "=%s names no PMI library",
		      name);
	findings_advise(prediction->host->findings,
			"unset " INTEL_CHOICE ": wireup needs none");
}

/* Before 4.1 it has one interface, and no choice at run time. */
static bool mpich_has(const struct binary *mpich,
		      const struct interface *interface)
{
	if (binary_imports(mpich, interface->function))
		return true;
	if (binary_mentions(mpich, MPICH_CHOICE))
		return binary_mentions(mpich, interface->mpich_mark);
	return (interface == pmi1 && binary_mentions(mpich, "barrier_in")) ||
	       (interface == pmi2 && binary_mentions(mpich, "fullinit"));
}

/* What the plugin sets, unless the user has. */
static const char *mpich_choice(const struct prediction *prediction)
{
	const char *choice = getenv(MPICH_CHOICE);
	const struct interface *first = pmi1;

	while (first != pmix && !is_offered(prediction, first))
		first++;
	return choice ? choice : first->mpich_choice;
}

/* Asked for PMI-1, it takes the first that it has. NULL if it would abort. */
static const struct interface *mpich_interface(const struct binary *mpich,
					       const char *choice)
{
	bool takes_any = !strcmp(choice, pmi1->mpich_choice) ||
			 !binary_mentions(mpich, MPICH_CHOICE);

	for (size_t i = 0; i < COUNT_OF(interfaces); i++)
		if ((takes_any ||
		     !strcmp(choice, interfaces[i].mpich_choice)) &&
		    mpich_has(mpich, &interfaces[i]))
			return &interfaces[i];
	return NULL;
}

static void predict_mpich(const struct prediction *prediction)
{
	struct findings *findings = prediction->host->findings;
	const struct binary *mpich = prediction->mpi->binary;
	const char *choice = mpich_choice(prediction);
	const struct interface *interface = mpich_interface(mpich, choice);

	if (!interface && !mpich_interface(mpich, pmi1->mpich_choice)) {
		found_warning(findings, TOPIC_PROTOCOL,
			      "unknown: it shows no sign of PMI or PMIx");
		findings_advise(findings, "try it, on two nodes");
	} else if (!interface) {
		found_problem(findings, TOPIC_PROTOCOL,
			      "none: MPI_Init fails with " MPICH_CHOICE "=%s",
			      choice);
		findings_advise(
			findings, "%s",
			getenv(MPICH_CHOICE)
				? "unset " MPICH_CHOICE
				: "have pmi1 offered: see WIREUP_PROTOCOLS, and WireupProtocols in mpi.conf");
	} else if (binary_imports(mpich, interface->function) &&
		   find_provider(prediction, interface)) {
		report_library(prediction, interface,
			       find_provider(prediction, interface));
	} else {
		/* Its own PMIx calls go over PMI-2's wire. */
		report_speech(prediction, interface == pmix ? pmi2 : interface,
			      NULL);
	}
}

/* Those made from MPICH come before it. Intel's has only MPICH's version. */
static const struct family {
	const char *name, *mark, *version_symbol;
	void (*predict)(const struct prediction *prediction);
} families[] = {
	{ "Open MPI", "mpi_init:startup:internal-failure",
	  "ompi_version_string", predict_open_mpi },
	{ "Intel MPI", "Intel(R) MPI Library, Version", NULL, predict_intel },
	{ "MVAPICH", "MVAPICH Version", "MPII_Version_string", predict_mpich },
	{ "MVAPICH2", "MVAPICH2 Version", "MPII_Version_string",
	  predict_mpich },
	{ "MPICH", "MPIR_CVAR_ASYNC_PROGRESS", "MPII_Version_string",
	  predict_mpich },
};

static const struct family *family_of(const struct binary *binary)
{
	for (size_t i = 0; i < COUNT_OF(families); i++)
		if (binary_mentions(binary, families[i].mark))
			return &families[i];
	return NULL;
}

static bool is_mpi(const struct binary *binary, const char *unused)
{
	return family_of(binary);
}

static void report_origin(const struct prediction *prediction, const char *name,
			  const char *version, const struct library *library)
{
	const struct library *needer = library->needer;

	/* Name the one that the program itself links. */
	while (needer && needer->needer && needer->needer->needer)
		needer = needer->needer;
	found_ok(prediction->host->findings, TOPIC_MPI, "%s%s%s, %s %s%s%s",
		 name, version ? " " : "", version ? version : "",
		 needer ? "from" : "linked into", binary_path(library->binary),
		 needer && needer->needer ? ", by way of " : "",
		 needer && needer->needer ? needer->name : "");
}

/* For a program that is a launcher's client without any MPI. */
static bool predict_by_libraries(const struct prediction *prediction)
{
	const struct binary *program = prediction->libraries->list->binary;
	bool has_any = false;

	for (size_t i = 0; i < COUNT_OF(interfaces); i++) {
		const struct binary *library =
			find_provider(prediction, &interfaces[i]);

		if (!library &&
		    binary_mentions(program, interfaces[i].static_mark))
			library = program;
		if (library)
			report_library(prediction, &interfaces[i], library);
		has_any |= library != NULL;
	}
	return has_any;
}

void predict_protocol(struct host *host, struct libraries *libraries)
{
	struct prediction prediction = {
		.host = host,
		.libraries = libraries,
		.mpi = libraries_first(libraries, is_mpi, NULL),
	};
	const struct library *wireup =
		libraries_first(libraries, binary_defines, "wireup_init");
	const struct library *unknown =
		libraries_first(libraries, binary_defines, "MPI_Init");

	if (prediction.mpi) {
		const struct binary *mpi = prediction.mpi->binary;
		const struct family *family = family_of(mpi);

		report_origin(
			&prediction, family->name,
			family->version_symbol
				? binary_text_of(mpi, family->version_symbol)
				: NULL,
			prediction.mpi);
		family->predict(&prediction);
	} else if (unknown) {
		report_origin(&prediction, "an MPI that is unknown here", NULL,
			      unknown);
	} else if (!wireup) {
		found_ok(host->findings, TOPIC_MPI, "none is linked");
	}
	if (wireup) {
		report_origin(&prediction, "libwireup", NULL, wireup);
		report_speech(&prediction, pmix, "for libwireup");
	} else if (!prediction.mpi && !predict_by_libraries(&prediction)) {
		found_ok(
			host->findings, TOPIC_PROTOCOL, "%s",
			unknown ? "unknown"
				: "none, unless it loads an MPI or starts another program as it runs");
	}
}
