#include "server/post.h"

#include <stdlib.h>
#include <utlist.h>

struct listed_listener {
	struct listed_listener *next;
	struct post_listener listener;
};

struct post {
	struct listed_listener *listeners;
	struct blob *arriving;
};

static void deliver(const struct post *post, const struct letter *letter)
{
	const struct listed_listener *each;
	struct report why;
	bool is_loss = letter->type == LETTER_GONE;

	if (is_loss && !report_decode(letter->body, &why))
		return;
	LL_FOREACH(post->listeners, each) {
		const struct post_listener *listener = &each->listener;

		if (is_loss && listener->gone)
			listener->gone(listener->owner, letter->from, &why);
		else if (!is_loss && listener->letter)
			listener->letter(listener->owner, letter);
	}
}

static void from_hub(void *owner, const struct frame *frame)
{
	struct post *post = owner;
	struct letter letter;

	if (!frame_is_of_letter(frame->type) ||
	    !letter_assemble(&post->arriving, frame, &letter))
		return;
	deliver(post, &letter);
	blob_drop(letter.storage);
}

static void destroy(void *owner)
{
	struct post *post = owner;
	struct listed_listener *listed, *next;

	LL_FOREACH_SAFE(post->listeners, listed, next)
		free(listed);
	blob_drop(post->arriving);
	free(post);
}

void post_listen(struct server *server, const struct post_listener *listener)
{
	struct listed_listener *listed = must_calloc(1, sizeof(*listed));

	if (!server->post) {
		server->post = must_calloc(1, sizeof(*server->post));
		server_add_service(server,
				   &(struct front){ .owner = server->post,
						    .from_hub = from_hub,
						    .destroy = destroy });
	}
	listed->listener = *listener;
	LL_APPEND(server->post->listeners, listed);
}

static void send_frame(void *server, enum frame_type type, struct slice payload)
{
	server_tell_hub(
		server, type,
		blob_from(payload.blob->data + payload.offset, payload.size));
}

void post_send(struct server *server, struct party to, enum letter_type type,
	       struct blob *body)
{
	struct party self = { server->job->step_id, server->job->node };
	struct letter letter = letter_make(type, self, to, body);

	letter_cut(&letter, send_frame, server);
	blob_drop(body);
}

struct party post_own_hub(const struct server *server)
{
	return (struct party){ server->job->step_id, NODE_HUB };
}
