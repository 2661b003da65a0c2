#include "glue/ticket.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "common/number.h"
#include "glue/release.h"

#define VARIABLE "SLURM_WIREUP_TICKET"

enum {
	PROTOCOL_OF_23_02 = 39 << 8
};

/*
 * slurmstepd writes a container's environment to a config.json that the job's
 * group can read. Since 23.02 each task does so, after the ticket has gone.
 * Before, it happened ahead of every hook, and so lacked a rank's variables
 * too.
 */
bool ticket_would_leak(uint16_t slurm_protocol)
{
	return getenv("SLURM_CONTAINER") && slurm_protocol < PROTOCOL_OF_23_02;
}

void ticket_put(const struct ticket *ticket, char ***env)
{
	char secret[2 * SECRET_SIZE + 1];

	sodium_bin2hex(secret, sizeof(secret), ticket->secret, SECRET_SIZE);
	env_array_overwrite_fmt(env, VARIABLE, "%u,%u,%u,%u,%s",
				ticket->hub_port, ticket->hub_error,
				ticket->tracing, ticket->null_input, secret);
}

static bool parse(const char *text, struct ticket *ticket)
{
	size_t size = 0;

	return scan_u32(&text, &ticket->hub_port) && *text++ == ',' &&
	       scan_u32(&text, &ticket->hub_error) && *text++ == ',' &&
	       scan_u32(&text, &ticket->tracing) && *text++ == ',' &&
	       scan_u32(&text, &ticket->null_input) && *text++ == ',' &&
	       !sodium_hex2bin(ticket->secret, SECRET_SIZE, text, strlen(text),
			       NULL, &size, NULL) &&
	       size == SECRET_SIZE && ticket->hub_port <= UINT16_MAX;
}

bool ticket_take(struct ticket *ticket, char **env)
{
	const char *text = getenvp(env, VARIABLE);
	bool valid = text && parse(text, ticket);

	unsetenvp(env, VARIABLE);
	return valid;
}
