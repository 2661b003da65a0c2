#include "server/pmix/refusal.h"

#include <sys/socket.h>
#include <unistd.h>

#include "common/loopback.h"
#include "common/offer.h"

static void on_call(void *owner, uint32_t events)
{
	struct refusal *refusal = owner;
	struct server *server = refusal->server;
	struct report why = report_not_offered(server->own->name, OFFER_PMIX,
					       server->job->withheld);

	if (loopback_screen_callers(refusal->listener.fd, getuid()) ==
	    CALLER_STRANGER)
		return;
	/* If the step ends, the rank waits: hung up on, it would run alone. */
	if (server_report(server, &why))
		close(accept4(refusal->listener.fd, NULL, NULL, SOCK_CLOEXEC));
	else
		loop_watch(server->loop, &refusal->listener, 0);
}

void refusal_start(struct refusal *refusal, struct server *server, int listener)
{
	refusal->server = server;
	refusal->listener = (struct watch){ .fd = listener,
					    .ready = on_call,
					    .owner = refusal };
	loop_watch(server->loop, &refusal->listener, EPOLLIN);
}
