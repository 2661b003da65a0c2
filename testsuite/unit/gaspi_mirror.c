#include "gaspi_mirror.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <utlist.h>

#include "gaspi/arena.h"
#include "gaspi/queue.h"

#define PACKETS_MAX 3
#define TRANSFERS_MAX 8
#define TRANSFER_SIZE_MAX 30000

struct mirror mirror;
struct queue queues_by_id[QUEUE_MAX];

static struct packet claimed;
static struct transfer {
	struct op *op;
	char *to, *from;
	size_t size;
} transfers[TRANSFERS_MAX];

static void keep_letter(struct letter *letter)
{
	DL_APPEND(mirror.letters, letter);
}

void (*const letter_handlers[LETTER_KINDS])(struct letter *letter) = {
	[0 ... LETTER_KINDS - 1] = keep_letter,
};

static void open_link(struct peer *peer)
{
	peer->link = &mirror;
	peer->linked = true;
}

static void *claim(struct peer *peer)
{
	struct packet *packet;
	int count;

	LL_COUNT(mirror.packets, packet, count);
	return count < PACKETS_MAX ? claimed.bytes : NULL;
}

static void send_packet(struct peer *peer, size_t size)
{
	struct packet *packet = must_calloc(1, sizeof(*packet));

	assert(size <= PACKET_SIZE);
	packet->size = size;
	memcpy(packet->bytes, claimed.bytes, size);
	LL_APPEND(mirror.packets, packet);
}

static bool start_transfer(struct op *op)
{
	char *local = op->local->memory + op->local_offset;
	char *remote =
		segments_by_id[op->view->key.key].memory + op->record.offset;
	size_t size = MIN(op->record.size, TRANSFER_SIZE_MAX);
	bool reads = op->record.type == RECORD_READ;

	if (mirror.transfers == TRANSFERS_MAX)
		return false;
	transfers[mirror.transfers++] =
		(struct transfer){ op, reads ? local : remote,
				   reads ? remote : local, size };
	op->local_offset += size;
	op->record.offset += size;
	op->record.size -= size;
	return true;
}

static struct remote_key key_of(const struct segment *segment)
{
	return (struct remote_key){ .key = segment->description.id };
}

static void close_link(struct peer *peer)
{
	while (mirror.transfers)
		peer_end_transfer(transfers[--mirror.transfers].op, true);
}

void mirror_open(void)
{
	static const struct carrier carrier = {
		.open = open_link,
		.claim = claim,
		.send = send_packet,
		.close = close_link,
		.transfer = start_transfer,
		.key_of = key_of,
	};
	static const int node_ranks[] = { 0 };

	engine.size = 2;
	engine.node_size = 1;
	engine.node_ranks = node_ranks;
	engine.far = &carrier;
	engine.config.notification_num = MIRROR_NOTIFICATIONS;
	if (!arena_open())
		abort();
	peers_open();
	mirror = (struct mirror){ .peer = peer_get(1) };
}

void mirror_close(void)
{
	struct packet *packet, *next;

	peers_close();
	for (int id = 0; id < SEGMENT_IDS; id++) {
		struct segment *segment = segment_find(id);

		if (!segment)
			continue;
		assert(!segment->uses);
		free(segment->memory);
		segment_free(segment);
	}
	views_close();
	ops_close();
	arena_close();
	munmap(engine.doorstep, sizeof(*engine.doorstep));
	letters_free(&mirror.letters);
	LL_FOREACH_SAFE(mirror.packets, packet, next)
		free(packet);
	queues_by_id[0].failed = false;
}

struct segment *mirror_add_segment(gaspi_segment_id_t id, size_t size)
{
	struct description reflection;
	struct segment *segment;

	if (segment_prepare(id, MEMORY_PRIVATE, must_calloc(1, size), size,
			    &segment))
		abort();
	/* The same each time, for the fuzzer's seeds. */
	segment->description.generation = 1;
	segment->region = (struct region *)segment;
	segment_publish(segment);
	reflection = segment->description;
	reflection.rank = 1;
	view_learn(&reflection);
	return segment;
}

static void count_end(struct op *op)
{
	mirror.ended++;
	mirror.failed += op->failed;
}

void mirror_post(enum record_type type, struct segment *segment, uint64_t local,
		 uint64_t remote, uint64_t size)
{
	struct op *op =
		op_create(mirror.peer, type,
			  view_latest(segment->description.id, 1), segment);

	op->local_offset = local;
	op->record.offset = remote;
	op->record.value = type == RECORD_NOTIFY;
	op->record.size = op->whole_size = size;
	op->on_end = count_end;
	peer_post_ordered(op);
}

void mirror_deliver_packet(void)
{
	struct packet *packet = mirror.packets;

	if (!packet)
		return;
	mirror.packets = packet->next;
	if (!mirror.peer->lost &&
	    !inbox_take(mirror.peer, packet->bytes, packet->size))
		peer_lose(mirror.peer);
	free(packet);
}

void mirror_land_transfer(unsigned int index)
{
	struct transfer transfer;

	if (index >= mirror.transfers)
		return;
	transfer = transfers[index];
	transfers[index] = transfers[--mirror.transfers];
	memmove(transfer.to, transfer.from, transfer.size);
	peer_end_transfer(transfer.op, false);
}

bool mirror_is_quiet(void)
{
	return peers_are_idle() && !mirror.packets && !mirror.transfers;
}
