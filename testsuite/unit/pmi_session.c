/* Four ranks on two servers, which talk PMI-1 and PMI-2 under split reads. */
#include <sys/wait.h>

#include "conduit.h"
#include "sample_job.h"
#include "server/pmi/session.h"
#include "sockets.h"

enum {
	NODES = 2,
	RANKS = 4,
};

static struct host {
	struct sample_job sample;
	struct server *server;
	struct pmi_service *service;
	struct conduit out;
} hosts[NODES];

static struct pmi_session *sessions;
static struct blob *unread[RANKS], *reports;

static void on_server_frame(void *owner, enum frame_type type, uint32_t node,
			    struct slice payload)
{
	struct host *host = owner;
	struct report report;

	if (frame_is_between_servers(type))
		sendq_push(&host->out.outgoing, type, host - hosts, payload);
	else if (type == FRAME_REPORT &&
		 report_decode(blob_reader(payload.blob), &report))
		blob_print(reports, "%d: %s\n", report.exit_code, report.text);
}

static void take_frame(void *owner, const struct frame *frame)
{
	server_receive(owner, frame);
}

static void move_frames(void)
{
	while (hosts[0].out.outgoing.frames || hosts[1].out.outgoing.frames) {
		uint32_t from = random_below(NODES);

		conduit_move(&hosts[from].out, take_frame, hosts[!from].server);
	}
}

static void on_reply(void *owner, struct reader bytes)
{
	blob_print(owner, "%.*s", (int)bytes.size, bytes.data);
}

static void review(void *owner)
{
	pmi_service_review(owner);
}

static void open_step(bool spared)
{
	reports = blob_create();
	sessions = must_calloc(RANKS, sizeof(*sessions));
	for (uint32_t node = 0; node < NODES; node++) {
		struct host *host = &hosts[node];

		host->sample = sample_job_block(NODES, RANKS / NODES, node);
		host->sample.job.spared = spared;
		host->server = server_create(&host->sample.job, open_loop(),
					     on_server_frame, host);
		host->service = pmi_service_create(host->server);
		host->server->fronts[PROTOCOL_PMI] =
			(struct front){ .owner = host->service,
					.review = review };
	}
	for (uint32_t rank = 0; rank < RANKS; rank++)
		sessions[rank] = (struct pmi_session){
			.server = hosts[rank / 2].server,
			.service = hosts[rank / 2].service,
			.task = rank % 2,
			.write = on_reply,
			.owner = unread[rank] = blob_create(),
		};
}

static void close_step(const char *expected_reports)
{
	ck_assert_str_eq(blob_text(reports), expected_reports);
	for (uint32_t rank = 0; rank < RANKS; rank++) {
		ck_assert_str_eq(blob_text(unread[rank]), "");
		pmi_session_clear(&sessions[rank]);
		blob_drop(unread[rank]);
	}
	for (struct host *host = hosts; host < hosts + NODES; host++) {
		pmi_service_destroy(host->service);
		server_destroy(host->server);
		conduit_clear(&host->out);
		sample_job_clear(&host->sample);
	}
	free(sessions);
	blob_drop(reports);
	close_loops();
}

/* Text that ends in a semicolon is PMI-2, and gets its length. */
static char *framed(const char *text)
{
	size_t length = strlen(text);

	return text[length - 1] == ';' ? must_format("%6zu%s", length, text)
				       : must_format("%s\n", text);
}

static bool say(uint32_t rank, const char *request)
{
	char *text = framed(request);
	struct reader bytes = reader_of(text, strlen(text));
	bool open = true;

	while (bytes.size && open)
		open = pmi_session_feed(&sessions[rank],
					take_random_piece(&bytes));
	free(text);
	move_frames();
	return open;
}

static bool has_reply(uint32_t rank)
{
	move_frames();
	return unread[rank]->size;
}

static void hear(uint32_t rank, const char *reply)
{
	char *expected = framed(reply);

	RUN_UNTIL(has_reply(rank));
	ck_assert_str_eq(blob_text(unread[rank]), expected);
	unread[rank]->size = 0;
	free(expected);
}

static void ask(uint32_t rank, const char *request, const char *reply)
{
	EXPECT(say(rank, request));
	hear(rank, reply);
}

static void init(uint32_t rank)
{
	ask(rank, "cmd=init pmi_version=1 pmi_subversion=1",
	    "cmd=response_to_init rc=0 pmi_version=1 pmi_subversion=2");
}

static void init_all(void)
{
	for (uint32_t rank = 0; rank < RANKS; rank++)
		init(rank);
}

/* The ranks arrive in any order, and none is let out before the last. */
static void meet(uint32_t first, uint32_t count, const char *request,
		 const char *reply)
{
	uint32_t start = random_below(count);

	for (uint32_t i = 0; i < count; i++) {
		for (uint32_t rank = 0; rank < RANKS; rank++)
			EXPECT(!has_reply(rank));
		EXPECT(say(first + (start + i) % count, request));
	}
	for (uint32_t i = 0; i < count; i++)
		hear(first + i, reply);
}

static void barrier(void)
{
	meet(0, RANKS, "cmd=barrier_in", "cmd=barrier_out rc=0");
}

static void exit_rank(uint32_t rank, int code)
{
	struct blob *news = blob_create();

	blob_put_u32(news, W_EXITCODE(code, 0));

	server_receive(sessions[rank].server,
		       &(struct frame){ .type = FRAME_TASK_EXIT,
					.node = sessions[rank].task,
					.payload = blob_reader(news) });
	blob_drop(news);
}

SEEDED_TEST(pmi1_describes_the_job_and_shares_puts_at_a_barrier, 10)
{
	open_step(false);
	ask(3, "cmd=get_appnum", "cmd=appnum rc=-1 msg=not_initialized");
	init_all();
	ask(3, "cmd=get_my_kvsname", "cmd=my_kvsname rc=0 kvsname=wireup.7.3");
	ask(3, "cmd=get_universe_size", "cmd=universe_size rc=0 size=4");
	ask(3, "cmd=get key=PMI_process_mapping",
	    "cmd=get_result rc=0 value=(vector,(0,2,2))");
	ask(0, "cmd=put kvsname=x key=k value=a b", "cmd=put_result rc=0");
	ask(3, "cmd=get key=k", "cmd=get_result rc=-1 msg=key_not_found");
	barrier();
	ask(3, "cmd=get key=k", "cmd=get_result rc=0 value=a b");
	ask(2, "cmd=put key=k value=newer", "cmd=put_result rc=0");
	barrier();
	ask(0, "cmd=get key=k", "cmd=get_result rc=0 value=newer");
	close_step("");
}

SEEDED_TEST(pmi2_shares_the_store_with_pmi1, 10)
{
	open_step(false);
	init_all();
	ask(2, "cmd=fullinit;pmirank=2;",
	    "cmd=fullinit-response;rc=0;pmi-version=2;pmi-subversion=0;rank=2;size=4;appnum=0;debugged=FALSE;pmiverbose=FALSE;");
	ask(2, "cmd=kvs-put;thrid=t;key=k;value=a;;b;",
	    "cmd=kvs-put-response;rc=0;thrid=t;");
	ask(2, "cmd=kvs-put;key=lines;value=a\nb;",
	    "cmd=kvs-put-response;rc=0;");
	meet(0, RANKS, "cmd=kvs-fence;thrid=f;",
	     "cmd=kvs-fence-response;rc=0;thrid=f;");
	ask(0, "cmd=kvs-get;key=k;",
	    "cmd=kvs-get-response;rc=0;found=TRUE;value=a;;b;");
	ask(0, "cmd=kvs-get;key=x;", "cmd=kvs-get-response;rc=0;found=FALSE;");
	ask(1, "cmd=get key=k", "cmd=get_result rc=0 value=a;b");
	ask(1, "cmd=get key=lines",
	    "cmd=get_result rc=-1 msg=value_has_a_newline");
	close_step("");
}

SEEDED_TEST(a_node_attribute_is_awaited_and_stays_on_its_node, 10)
{
	open_step(false);
	init_all();
	say(0, "cmd=info-getnodeattr;key=k;wait=TRUE;");
	ask(2, "cmd=info-putnodeattr;key=k;value=far;",
	    "cmd=info-putnodeattr-response;rc=0;");
	EXPECT(!has_reply(0));
	ask(1, "cmd=info-putnodeattr;key=k;value=near;",
	    "cmd=info-putnodeattr-response;rc=0;");
	hear(0, "cmd=info-getnodeattr-response;rc=0;found=TRUE;value=near;");
	ask(3, "cmd=info-getnodeattr;key=localRanks;",
	    "cmd=info-getnodeattr-response;rc=0;found=TRUE;value=2,3;");
	close_step("");
}

SEEDED_TEST(a_ring_gives_each_rank_its_neighbours_offers, 10)
{
	open_step(false);
	init_all();
	for (uint32_t rank = 0; rank < RANKS; rank++) {
		char *request = must_format(
			"cmd=ring;ring-left=L%u;ring-right=R%u;", rank, rank);

		say(rank, request);
		free(request);
	}
	for (uint32_t rank = 0; rank < RANKS; rank++) {
		char *reply = must_format(
			"cmd=ring-response;rc=0;ring-count=%u;ring-left=R%u;ring-right=L%u;",
			rank, (rank + RANKS - 1) % RANKS, (rank + 1) % RANKS);

		hear(rank, reply);
		free(reply);
	}
	close_step("");
}

SEEDED_TEST(a_groups_barrier_needs_only_the_group, 10)
{
	open_step(false);
	init_all();
	ask(1, "cmd=put key=k value=v", "cmd=put_result rc=0");
	meet(0, 2, "cmd=barrier_in group=NODE", "cmd=barrier_out rc=0");
	meet(1, 2, "cmd=barrier_in group=2,1:7", "cmd=barrier_out rc=0 tag=7");
	ask(2, "cmd=get key=k", "cmd=get_result rc=0 value=v");
	ask(0, "cmd=barrier_in group=1,2",
	    "cmd=barrier_out rc=-1 msg=invalid_group");
	ask(0, "cmd=barrier_in group=0,4",
	    "cmd=barrier_out rc=-1 msg=invalid_group");
	close_step("");
}

TEST(a_tasks_next_program_sees_no_stale_key)
{
	open_step(false);
	init_all();
	ask(0, "cmd=put key=k value=old", "cmd=put_result rc=0");
	barrier();
	for (uint32_t rank = 0; rank < RANKS; rank++) {
		ask(rank, "cmd=get key=k", "cmd=get_result rc=0 value=old");
		ask(rank, "cmd=finalize", "cmd=finalize_ack rc=0");
		init(rank);
	}
	barrier();
	ask(0, "cmd=get key=k", "cmd=get_result rc=-1 msg=key_not_found");
	close_step("");
}

static void wait_for_ranks_that_never_start(bool spared)
{
	open_step(spared);
	init(0);
	init(1);
	say(0, "cmd=barrier_in");
	say(1, "cmd=barrier_in");
	exit_rank(3, 127);
	RUN_UNTIL(has_reply(0) || reports->size);
}

#define NEVER_STARTED                                                          \
	"127: rank 3 on n1 exited with code 127 before it initialized, and other ranks wait for it\n"

TEST(a_missing_rank_ends_the_step_and_its_waiters_hear_nothing)
{
	wait_for_ranks_that_never_start(false);
	move_frames();
	close_step(NEVER_STARTED);
}

TEST(in_a_spared_step_a_missing_ranks_waiters_get_an_error)
{
	wait_for_ranks_that_never_start(true);
	hear(0, "cmd=barrier_out rc=-1 msg=barrier_failed");
	hear(1, "cmd=barrier_out rc=-1 msg=barrier_failed");
	close_step(NEVER_STARTED);
}

TEST(an_abort_is_reported_with_its_code_and_words)
{
	open_step(false);
	init_all();
	say(0, "cmd=abort exitcode=3 message=out of luck");

	say(2, "cmd=abort;isworld=TRUE;msg=a;;b;");
	close_step("3: rank 0 on n0 aborted with code 3: out of luck\n"
		   "1: rank 2 on n1 aborted with code 1: a;b\n");
}

TEST(bad_requests_get_errors_and_other_text_closes_the_channel)
{
	char *too_long =
		must_format("cmd=put key=k value=%0*d", PMI_VALUE_MAX + 1, 0);

	open_step(false);
	init(0);
	ask(0, too_long, "cmd=put_result rc=-1 msg=value_too_long");
	ask(0, "cmd=put key=k",
	    "cmd=put_result rc=-1 msg=key_or_value_missing");
	ask(0, "cmd=dance", "cmd=unknown_command rc=-1 msg=not_supported");
	EXPECT(!say(0, "hello, world"));
	close_step(
		"1: rank 0 on n0 wrote something other than PMI to PMI_FD\n");
	free(too_long);
}
