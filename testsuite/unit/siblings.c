/* Real hubs that meet on loopback, with Slurm's part played here. */
#include "net/siblings.h"

#include <sys/socket.h>
#include <unistd.h>

#include "net/hub.h"
#include "net/mesh.h"
#include "sockets.h"

enum {
	HUBS = 3,
	JOB = 7,
};

static struct sample_hub {
	uint32_t step;
	struct hub *hub;
	struct sockaddr_storage address;
	/* Its inquiry desk: the link of a node. */
	struct mesh *mesh;
	struct blob *told;
	uint32_t received[HUBS], rounds;
	struct report gone[HUBS + 1];
	bool finished;
} hubs[HUBS];

/* What goes wrong with the next invitations. */
static uint32_t to_lose, claimed_job;
static bool spoils_secret;

static void deliver(const struct sample_hub *host, const uint8_t *secret,
		    const struct sample_hub *guest)
{
	struct blob *inquiry = blob_from(secret, SECRET_SIZE);

	inquiry->data[0] ^= spoils_secret;
	blob_put_string(inquiry, "127.0.0.1");
	blob_put_u32(inquiry, address_port(&host->address));
	blob_put_u32(inquiry, INQUIRY_MEET);
	blob_put_u32(inquiry, claimed_job);
	blob_put_u32(inquiry, host->step);
	link_send_blob(mesh_hub_link(guest->mesh), FRAME_INQUIRY, NODE_HUB,
		       inquiry);
}

static int invite(void *owner, const struct blob *order)
{
	struct sample_hub *host = owner;
	struct blob *reached = blob_create();
	int ends[2];

	host->rounds++;
	for (struct sample_hub *guest = hubs; guest < hubs + HUBS; guest++) {
		if (guest == host || !guest->hub)
			continue;
		blob_put_u32(reached, guest->step);
		if (to_lose)
			to_lose--;
		else
			deliver(host, order->data, guest);
	}
	blob_put_u32(reached, UINT32_MAX);
	EXPECT(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	EXPECT(write(ends[1], reached->data, reached->size) > 0);
	close(ends[1]);
	blob_drop(reached);
	return ends[0];
}

static void on_letter(void *owner, const struct letter *letter)
{
	struct sample_hub *own = owner;
	struct reader body = letter->body;

	EXPECT(!own->gone[letter->from.step].exit_code);
	EXPECT(take_u32(&body) == own->received[letter->from.step]++);
}

static void on_gone(void *owner, struct party party, const struct report *why)
{
	if (party.node == NODE_HUB)
		((struct sample_hub *)owner)->gone[party.step] = *why;
}

static void on_finished(void *owner)
{
	((struct sample_hub *)owner)->finished = true;
}

static void tell_user(void *owner, const char *text)
{
	blob_print(((struct sample_hub *)owner)->told, "%s\n", text);
}

static void ignore_frame(void *owner, const struct frame *frame)
{
}

static void ignore_loss(void *owner, const char *why)
{
}

static void open_hub(struct sample_hub *own, uint32_t step)
{
	struct hub_setup setup = { .loop = open_loop(),
				   .self = { { 1 + step }, NODE_HUB },
				   .job_id = JOB,
				   .step_id = step,
				   .node_count = 1,
				   .owner = own,
				   .tell_user = tell_user,
				   .invite = invite,
				   .finished = on_finished };

	*own = (struct sample_hub){ .step = step, .told = blob_create() };
	own->hub = hub_create(&setup, listen_on_loopback(&own->address));
	hub_add_service(own->hub, &(struct hub_service){ .owner = own,
							 .letter = on_letter,
							 .gone = on_gone });
	own->mesh = mesh_create(&(struct mesh_setup){
		.loop = setup.loop,
		.self = { { 1 + step }, 0 },
		.node_count = 1,
		.hub_address = own->address,
		.received = ignore_frame,
		.hub_lost = ignore_loss,
	});
	link_send(mesh_hub_link(own->mesh), FRAME_SETTLED, NODE_HUB,
		  (struct slice){ 0 });
}

static void open_hubs(void)
{
	to_lose = 0;
	claimed_job = JOB;
	spoils_secret = false;
	for (uint32_t step = 0; step < HUBS; step++)
		open_hub(&hubs[step], step);
}

static void crash(struct sample_hub *own)
{
	if (!own->hub)
		return;
	hub_destroy(own->hub);
	mesh_destroy(own->mesh);
	blob_drop(own->told);
	own->hub = NULL;
}

static void close_hubs(void)
{
	for (uint32_t step = 0; step < HUBS; step++)
		crash(&hubs[step]);
	close_loops();
}

static void write_letters(uint32_t from, uint32_t to, uint32_t count)
{
	for (uint32_t number = 0; number < count; number++) {
		struct blob *body = blob_create();
		struct blob *rest = blob_of_zeros(random_size(300000));

		blob_put_u32(body, number);
		blob_put(body, rest->data, rest->size);
		blob_drop(rest);
		hub_send(hubs[from].hub, (struct party){ to, NODE_HUB },
			 LETTER_FETCHED, body);
	}
}

SEEDED_TEST(hubs_that_invite_each_other_at_once_keep_letters_in_order, 20)
{
	open_hubs();
	for (uint32_t step = 0; step < HUBS; step++)
		write_letters(step, (step + 1) % HUBS, 5);
	write_letters(1, 0, 5);
	RUN_UNTIL(hubs[1].received[0] == 5 && hubs[0].received[1] == 5);
	write_letters(2, 1, 5);
	RUN_UNTIL(hubs[1].received[2] && hubs[0].received[2] == 5);
	hub_finish(hubs[2].hub);
	RUN_UNTIL(hubs[2].finished && hubs[1].gone[2].exit_code);
	EXPECT(hubs[1].received[2] == 5);
	EXPECT(hubs[1].gone[2].kind == REPORT_NOTICE);
	close_hubs();
}

TEST(a_lost_invitation_is_repeated_and_a_lost_hub_is_a_failure)
{
	open_hubs();
	to_lose = 1;
	write_letters(0, 1, 1);
	RUN_UNTIL(hubs[1].received[0]);
	EXPECT(hubs[0].rounds >= 2);
	crash(&hubs[1]);
	RUN_UNTIL(hubs[0].gone[1].exit_code);
	EXPECT(hubs[0].gone[1].kind == REPORT_FATAL);
	close_hubs();
}

TEST(a_letter_to_no_step_comes_back)
{
	open_hubs();
	write_letters(0, HUBS, 1);
	RUN_UNTIL(hubs[0].gone[HUBS].exit_code);
	EXPECT_CONTAINS(hubs[0].gone[HUBS].text, "7.3 is not running");
	EXPECT(!hubs[0].told->size);
	close_hubs();
}

TEST(hubs_of_different_jobs_or_without_the_secret_do_not_meet)
{
	for (int cause = 0; cause < 2; cause++) {
		open_hubs();
		claimed_job += cause;
		spoils_secret = !cause;
		write_letters(0, 1, 1);
		RUN_UNTIL(hubs[0].rounds == 2);
		EXPECT(!hubs[1].received[0]);
		close_hubs();
	}
}

TEST(hubs_that_are_handed_a_link_invite_nobody)
{
	int ends[2];

	open_hubs();
	EXPECT(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends));
	hub_adopt_link(hubs[0].hub, ends[0]);
	hub_adopt_link(hubs[1].hub, ends[1]);
	run_until_quiet();
	write_letters(0, 1, 3);
	RUN_UNTIL(hubs[1].received[0] == 3);
	EXPECT(!hubs[0].rounds);
	close_hubs();
}
