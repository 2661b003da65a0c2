#include "glue/ticket.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "common/number.h"
#include "glue/launch.h"
#include "glue/release.h"

#define VARIABLE "SLURM_WIREUP_TICKET"
#define UNIVERSE_VARIABLE "SLURM_WIREUP_UNIVERSE"
#define PIECE_VARIABLE "SLURM_WIREUP_SPAWN_%u"

enum {
	PROTOCOL_OF_23_02 = 39 << 8,
	/* Slurm drops a variable of more than 256 KiB. */
	PIECE_SIZE = 64 * 1024,
	PIECES_MAX = 2 * SPAWN_SIZE_MAX / PIECE_SIZE,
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

static void put_spawn(const char *text, char ***env)
{
	for (uint32_t piece = 0; *text; piece++) {
		char *name = must_format(PIECE_VARIABLE, piece);
		int length = (int)strnlen(text, PIECE_SIZE);

		env_array_overwrite_fmt(env, name, "%.*s", length, text);
		text += length;
		free(name);
	}
}

static char *take_spawn(char **env)
{
	char *text = NULL;

	for (uint32_t piece = 0; piece < PIECES_MAX; piece++) {
		char *name = must_format(PIECE_VARIABLE, piece);
		const char *more = getenvp(env, name);
		char *before = text;

		if (more) {
			text = must_format("%s%.*s", before ? before : "",
					   PIECE_SIZE, more);
			free(before);
			unsetenvp(env, name);
		}
		free(name);
		if (!more)
			break;
	}
	return text;
}

void ticket_put(const struct ticket *ticket, char ***env)
{
	char secret[2 * SECRET_SIZE + 1];

	sodium_bin2hex(secret, sizeof(secret), ticket->secret, SECRET_SIZE);
	env_array_overwrite_fmt(env, VARIABLE, "%u,%u,%u,%u,%s",
				ticket->hub_port, ticket->hub_error,
				ticket->tracing, ticket->null_input, secret);
	env_array_overwrite_fmt(env, UNIVERSE_VARIABLE, "%u",
				ticket->universe_size);
	if (ticket->spawn_text)
		put_spawn(ticket->spawn_text, env);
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

	parse_u32(getenvp(env, UNIVERSE_VARIABLE), &ticket->universe_size);
	ticket->spawn_text = take_spawn(env);
	unsetenvp(env, VARIABLE);
	unsetenvp(env, UNIVERSE_VARIABLE);
	unsetenvp(env, DESCENT_VARIABLE);
	return valid;
}
