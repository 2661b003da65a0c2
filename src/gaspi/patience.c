#include "gaspi/patience.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "gaspi/health.h"
#include "gaspi/launcher.h"

#define DEFAULT_S 60
/* Tries are never so far apart, unless the whole step was suspended. */
#define GAP_MAX_NS NS_PER_S

/* The launch has checked the variable. */
static int limit_s(void)
{
	const char *text = getenv("WIREUP_TIMEOUT");
	int seconds = text ? (int)strtol(text, NULL, 10) : 0;

	return seconds > 0 ? seconds : DEFAULT_S;
}

void patience_spend(struct patience *patience, unsigned int rank)
{
	int64_t now = now_ns();
	char cause[160];

	if (patience->last_try)
		patience->spent += MIN(now - patience->last_try, GAP_MAX_NS);
	patience->last_try = now;
	if (patience->spent < NS_PER_S ||
	    patience->spent < limit_s() * NS_PER_S ||
	    launcher_is_debugged(rank))
		return;
	snprintf(cause, sizeof(cause),
		 "it could not be reached for %d s; check the fabric with "
		 "\"wireup ping\", or raise WIREUP_TIMEOUT",
		 limit_s());
	health_lose(rank, cause);
}

bool patience_is_owed(void)
{
	FILE *status = fopen("/proc/self/status", "re");
	char line[256], first_digit = '0';

	if (!status)
		return false;
	while (fgets(line, sizeof(line), status) &&
	       sscanf(line, "TracerPid: %c", &first_digit) != 1)
		;
	fclose(status);
	return first_digit != '0';
}
