/*
 * Four tasks on two servers. The input is a byte of settings, and then turns:
 * a byte that says who does what, and text up to the next TURN_END.
 */
#include <string.h>

#include "common/recvq.h"
#include "host.h"
#include "target.h"
#include "virtual_loop.h"

enum {
	NODES = 2,
	RANKS = NODES * HOST_TASKS,
	TURN_END = 0xff,
	/* The low bits of a turn's byte are the rank. */
	ALL_RANKS = 1 << 2,
	/*
	 * Adds a newline or a length, which mutation would rarely keep right.
	 */
	FRAMED = 1 << 3,
	BYTEWISE = 1 << 4,
	THEN_EXIT = 1 << 5,
	THEN_WAIT = 1 << 6,
};

static void carry_frames(struct host *from, struct host *to)
{
	struct reader bytes = blob_reader(from->outbox);
	struct recvq queue = { 0 };
	struct frame frame;

	while (recvq_next(&queue, &bytes, &frame) == RECV_FRAME)
		server_receive(to->server, &frame);
	from->outbox->size = 0;
}

static struct blob *take_text(struct reader *input, enum pmi_wire wire,
			      bool framed)
{
	const uint8_t *end = memchr(input->data, TURN_END, input->size);
	size_t size = end ? (size_t)(end - input->data) : input->size;
	struct blob *text = blob_create();

	if (framed && wire == PMI_WIRE_2)
		blob_print(text, "%6zu", size);
	blob_put(text, take_bytes(input, size), size);
	if (framed && wire == PMI_WIRE_1)
		put_u8(text, '\n');
	take_u8(input);
	return text;
}

static void take_turn(struct host *host, uint32_t task, uint8_t how,
		      struct reader text)
{
	while (how & BYTEWISE && text.size)
		host_feed(host, task, reader_of(take_bytes(&text, 1), 1));
	host_feed(host, task, text);
	if (how & THEN_EXIT)
		host_end_task(host, task);
}

static void run(struct reader input, enum pmi_wire wire)
{
	static const char pmi2_opening[] = "cmd=init pmi_version=2\n";
	struct loop *loop = loop_create();
	bool spared = take_u8(&input) & 1;
	struct host hosts[NODES];

	for (uint32_t node = 0; node < NODES; node++)
		host_open(&hosts[node], loop, NODES, node, spared);
	for (uint32_t rank = 0; rank < RANKS && wire == PMI_WIRE_2; rank++)
		host_feed(&hosts[rank / HOST_TASKS], rank % HOST_TASKS,
			  reader_of(pmi2_opening, strlen(pmi2_opening)));
	while (input.size) {
		uint8_t how = take_u8(&input);
		struct blob *text = take_text(&input, wire, how & FRAMED);

		for (uint32_t rank = 0; rank < RANKS; rank++)
			if (how & ALL_RANKS || rank == how % RANKS)
				take_turn(&hosts[rank / HOST_TASKS],
					  rank % HOST_TASKS, how,
					  blob_reader(text));
		blob_drop(text);
		loop_pass_time(loop, how & THEN_WAIT ? 400 : 0);
		carry_frames(&hosts[1], &hosts[0]);
		carry_frames(&hosts[0], &hosts[1]);
	}
	for (uint32_t node = 0; node < NODES; node++)
		host_close(&hosts[node]);
	loop_destroy(loop);
}

/* One seed for each length of the script, after which a rank is missing. */
static void save_script(const char *const *script, size_t length)
{
	for (size_t cut = 1; cut <= length; cut++) {
		struct blob *seed = blob_create();

		put_u8(seed, cut);
		for (size_t i = 0; i < length; i++) {
			if (i == cut)
				blob_print(seed, "%c%c", 3 | THEN_EXIT,
					   TURN_END);
			blob_print(seed, "%c%s%c",
				   ALL_RANKS | FRAMED | THEN_WAIT, script[i],
				   TURN_END);
		}
		save_seed(seed);
	}
}

static void run_pmi1(struct reader input)
{
	run(input, PMI_WIRE_1);
}

static void make_pmi1_seeds(void)
{
	static const char *const script[] = {
		"cmd=init pmi_version=1 pmi_subversion=2",
		"cmd=get_maxes\ncmd=get_appnum\ncmd=get_universe_size\ncmd=get_my_kvsname",
		"cmd=put kvsname=x key=k value=v",
		"cmd=barrier_in",
		"cmd=get key=k\ncmd=get key=PMI_process_mapping",
		"cmd=barrier_in group=1,2:5\ncmd=barrier_in group=NODE",
		"mcmd=spawn\nnprocs=2\nexecname=a\ntotspawns=1\nspawnssofar=1\narg1=b\nc\ninfo_key_0=env\ninfo_val_0=A=1\nendcmd",
		"cmd=publish_name service=s port=p\ncmd=lookup_name service=s",
		"cmd=finalize\ncmd=init pmi_version=1",
		"cmd=abort exitcode=3 message=m",
	};

	save_script(script, COUNT_OF(script));
}

static void run_pmi2(struct reader input)
{
	run(input, PMI_WIRE_2);
}

static void make_pmi2_seeds(void)
{
	static const char *const script[] = {
		"cmd=fullinit;thrid=1;",
		"cmd=job-getid;",
		"cmd=kvs-put;key=k;value=a;;b;",
		"cmd=kvs-fence;thrid=2;",
		"cmd=kvs-get;key=k;",
		"cmd=info-getjobattr;key=PMI_process_mapping;",
		"cmd=info-getnodeattr;key=n;wait=TRUE;",
		"cmd=info-putnodeattr;key=n;value=v;",
		"cmd=ring;ring-left=l;ring-right=r;",
		"cmd=spawn;ppkey0=k;ppval0=v;subcmd=a;maxprocs=1;argv0=b;infokey0=host;infoval0=n1;",
		"cmd=name-publish;thrid=3;name=s;port=p;",
		"cmd=finalize;",
		"cmd=abort;msg=m;",
	};

	save_script(script, COUNT_OF(script));
}

const struct target pmi1_target = { "pmi1", run_pmi1, make_pmi1_seeds };
const struct target pmi2_target = { "pmi2", run_pmi2, make_pmi2_seeds };
