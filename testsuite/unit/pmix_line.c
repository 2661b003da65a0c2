#include <sys/socket.h>

#include "harness.h"
#include "server/pmix/line.h"
#include "sockets.h"

enum {
	MESSAGES = 30,
	WELCOME_SIZE = 8,
};

struct reception {
	struct blob *welcome, *bodies[MESSAGES];
	uint32_t count;
	bool ended;
};

static void on_welcome(void *owner, struct reader bytes)
{
	struct reception *reception = owner;

	blob_put(reception->welcome, bytes.data, bytes.size);
}

static void on_message(void *owner, const struct line_message *message)
{
	struct reception *reception = owner;

	EXPECT(message->header.tag == reception->count);
	EXPECT(same_bytes(message->body,
			  blob_reader(reception->bodies[reception->count++])));
}

static void on_end(void *owner)
{
	struct reception *reception = owner;

	reception->ended = true;
}

static struct line *open_line(int fd, struct reception *reception)
{
	return line_create(&(struct line_setup){ open_loop(), WELCOME_SIZE,
						 reception, on_welcome,
						 on_message, on_end },
			   fd);
}

static void send_in_parts(struct line *line, uint32_t tag, struct blob *body)
{
	struct reader rest = blob_reader(body);

	line_begin(line, (struct libpmix_header){ .tag = tag });
	while (rest.size) {
		struct reader part = take_random_piece(&rest);

		if (one_in(2))
			line_put(line, part);
		else
			line_lend(line, slice_within(body, part));
	}
	line_send(line);
}

SEEDED_TEST(messages_of_any_size_arrive_whole_and_before_the_end, 30)
{
	struct reception got = { .welcome = blob_create() }, nothing = { 0 };
	struct line *sender, *receiver;
	int pair[2];

	EXPECT(!socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	sender = open_line(pair[0], &nothing);
	receiver = open_line(pair[1], &got);
	line_send_bare(sender, reader_of("welcome", WELCOME_SIZE));
	for (uint32_t i = 0; i < MESSAGES; i++) {
		got.bodies[i] = random_blob(random_size(2000000));
		send_in_parts(sender, i, got.bodies[i]);
		if (one_in(2))
			run_a_loop();
	}
	line_finish(sender);
	RUN_UNTIL(got.ended);
	EXPECT(got.count == MESSAGES);
	EXPECT(!strcmp(blob_text(got.welcome), "welcome"));
	RUN_UNTIL(nothing.ended);

	line_destroy(sender);
	line_destroy(receiver);
	for (uint32_t i = 0; i < MESSAGES; i++)
		blob_drop(got.bodies[i]);
	blob_drop(got.welcome);
	close_loops();
}
