#include "server/pmix/log.h"

#include <unistd.h>

#include "server/pmix/packing.h"
#include "server/pmix/tap.h"
#include "server/post.h"

enum {
	LOG_SIZE_MAX = 1024 * 1024
};

static void put_topic(struct blob *body, const struct call_content *log)
{
	const pmix_info_t *info = log->directives;
	size_t count = log->directive_count;
	const char *file = infos_string(info, count, PMIX_LOG_KEY);
	const char *topic = infos_string(info, count, PMIX_LOG_VAL);

	if (file && topic &&
	    (!infos_find(info, count, PMIX_LOG_AGG) ||
	     infos_flag(info, count, PMIX_LOG_AGG)))
		blob_print(body, "%s / %s", file, topic);
	blob_put_string(body, "");
}

static bool put_entry(struct blob *body, const pmix_info_t *entry)
{
	const char *out = infos_string(entry, 1, PMIX_LOG_STDOUT);
	const char *text = out ? out : infos_string(entry, 1, PMIX_LOG_STDERR);

	if (!text)
		return false;
	blob_put_u32(body, out ? STDOUT_FILENO : STDERR_FILENO);
	blob_put_string(body, text);
	return true;
}

static void on_log(void *owner, struct call *call)
{
	struct server *server = owner;
	const struct call_content *log = &call->content;
	bool once = infos_flag(log->directives, log->directive_count,
			       PMIX_LOG_ONCE);
	pmix_status_t status = PMIX_ERR_NOT_SUPPORTED;
	struct blob *body = blob_create();

	put_topic(body, log);
	for (size_t i = 0; i < log->entry_count && (status || !once); i++)
		if (put_entry(body, &log->entries[i]))
			status = PMIX_SUCCESS;
	if (body->size > LOG_SIZE_MAX)
		status = PMIX_ERR_OUT_OF_RESOURCE;
	if (status == PMIX_SUCCESS)
		post_send(server, post_own_hub(server), LETTER_LOG,
			  blob_hold(body));
	blob_drop(body);
	call_finish(call, status);
}

void log_front_open(const struct pmix_host *host)
{
	taps_divert(CALL_LOG, on_log, host->server);
}
