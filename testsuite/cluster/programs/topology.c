/* topology pmix|pmi: prints the XML that a rank is handed, if it is. */
#include <err.h>
#include <pmix.h>
#include <slurm/pmi2.h>
#include <stdio.h>
#include <string.h>

static void ask_pmix(void)
{
	pmix_info_t optional = { .key = PMIX_OPTIONAL,
				 .value = { PMIX_BOOL, .data.flag = true } };
	pmix_value_t *xml;
	pmix_proc_t proc;

	if (PMIx_Init(&proc, NULL, 0))
		errx(1, "PMIx_Init has failed");
	proc.rank = PMIX_RANK_WILDCARD;
	if (!PMIx_Get(&proc, PMIX_HWLOC_XML_V2, &optional, 1, &xml))
		fputs(xml->data.string, stdout);
	PMIx_Fence(NULL, 0, NULL, 0);
	PMIx_Finalize(NULL, 0);
}

static void ask_pmi(void)
{
	char path[PMI2_MAX_VALLEN];
	int spawned, size, rank, app, found;
	FILE *file;

	if (PMI2_Init(&spawned, &size, &rank, &app) ||
	    PMI2_Info_GetJobAttr("PMI_hwloc_xmlfile", path, sizeof(path),
				 &found))
		errx(1, "PMI-2 has failed");
	if (found) {
		file = fopen(path, "r");
		if (!file)
			err(1, "cannot open %s", path);
		for (int c; (c = getc(file)) != EOF;)
			putchar(c);
		fclose(file);
	}
	PMI2_KVS_Fence();
	PMI2_Finalize();
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: topology pmix|pmi");
	if (strcmp(argv[1], "pmix") != 0)
		ask_pmi();
	else
		ask_pmix();
	return 0;
}
