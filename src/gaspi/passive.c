#include "gaspi/passive.h"

#include <stdlib.h>
#include <utlist.h>

#include "gaspi/health.h"
#include "gaspi/profiling.h"
#include "gaspi/progress.h"
#include "gaspi/statistics.h"

/* What one sender may have lying at one receiver, give or take a message. */
#define WINDOW_BYTES (256 * 1024)

struct message {
	struct segment *segment;
	gaspi_offset_t offset;
	gaspi_size_t size;
	gaspi_rank_t rank;
	unsigned int losses_to_bear; /* by a receive */
};

static struct letter *unread;
static atomic_uint unread_count;
static struct bell arrival;

void passive_wake_receivers(void)
{
	bell_ring(&arrival);
}

void passive_take_message(struct letter *letter)
{
	DL_APPEND(unread, letter);
	unread_count++;
	passive_wake_receivers();
}

void passive_take_credit(struct letter *letter)
{
	letter->sender->passive_sent.count -= letter->heading.number;
	letter->sender->passive_sent.bytes -= letter->heading.subject;
	free(letter);
}

void passive_close(void)
{
	letters_free(&unread);
	unread_count = 0;
}

static gaspi_return_t check_message(const struct message *message)
{
	if (!engine.running)
		return GASPI_ERR_NOINIT;
	if (!message->segment)
		return GASPI_ERR_INV_SEG;
	if (!message->size ||
	    message->size > engine.config.passive_transfer_size_max)
		return GASPI_ERR_INV_COMMSIZE;
	return check_range(&message->segment->description, message->offset,
			   message->size, GASPI_ERR_INV_LOC_OFF);
}

/* Whether `parts` times the tally would fill the window. */
static bool fills_window(const struct tally *tally, unsigned int parts)
{
	return tally->bytes * parts >= WINDOW_BYTES ||
	       tally->count * parts >= engine.config.passive_queue_size_max;
}

static gaspi_return_t try_to_send(void *argument)
{
	const struct message *message = argument;
	struct peer *peer = peer_get(message->rank);
	struct letter *letter;

	if (segment_is_going(message->segment))
		return GASPI_ERR_INV_SEG;
	if (peer->lost)
		return health_report();
	if (fills_window(&peer->passive_sent, 1))
		return GASPI_TIMEOUT;
	letter = letter_create((struct heading){ .kind = LETTER_PASSIVE }, NULL,
			       message->size);
	if (!segment_copy_out(message->segment, message->offset, letter->data,
			      message->size)) {
		free(letter);
		return GASPI_ERR_DEVICE;
	}
	peer->passive_sent.count++;
	peer->passive_sent.bytes += message->size;
	/* It asks for credit. */
	letter->heading.flag = fills_window(&peer->passive_sent, 2);
	letter_post(peer, letter);
	peer_push(peer, SEND_UNLESS_BURST);
	return GASPI_SUCCESS;
}

gaspi_return_t pgaspi_passive_send(gaspi_segment_id_t segment,
				   gaspi_offset_t offset, gaspi_rank_t rank,
				   gaspi_size_t size, gaspi_timeout_t timeout)
{
	struct message message = { segment_watch(segment), offset, size, rank,
				   0 };
	gaspi_return_t rc = check_rank(rank);

	if (!rc)
		rc = check_message(&message);
	if (!rc)
		rc = await_locked(try_to_send, &message,
				  &(struct deadline){ timeout, 0 });
	segment_unwatch(message.segment);
	count_up(COUNT_PASSIVE_SENDS, !rc);
	return rc;
}
PROFILED(passive_send);

static void give_credit(const struct letter *letter)
{
	struct peer *peer = letter->sender;
	struct tally *taken = &peer->passive_taken;
	struct heading heading = { .kind = LETTER_PASSIVE_TAKEN };
	bool has_next =
		unread && unread->sender == peer && unread->heading.flag;

	taken->count++;
	taken->bytes += letter->size;
	/* One letter can answer a run of messages. */
	if (!letter->heading.flag || (has_next && !fills_window(taken, 4)))
		return;
	heading.number = taken->count;
	heading.subject = taken->bytes;
	*taken = (struct tally){ 0 };
	letter_post(peer, letter_create(heading, NULL, 0));
	peer_push(peer, SEND_UNLESS_BURST);
}

/* A message that does not fit stays, for a call with more room. */
static gaspi_return_t take_oldest(struct message *message)
{
	struct letter *letter = unread;

	if (!letter)
		return GASPI_TIMEOUT;
	if (letter->size > message->size)
		return GASPI_ERR_INV_COMMSIZE;
	if (!segment_copy_in(message->segment, message->offset, letter->data,
			     letter->size))
		return GASPI_ERR_DEVICE;
	message->rank = letter->sender->rank;
	DL_DELETE(unread, letter);
	unread_count--;
	give_credit(letter);
	free(letter);
	return GASPI_SUCCESS;
}

static gaspi_return_t try_to_receive(void *argument)
{
	struct message *message = argument;
	gaspi_return_t rc;

	if (segment_is_going(message->segment))
		return GASPI_ERR_INV_SEG;
	if (!unread_count)
		return health_check_wait(message->losses_to_bear);
	progress_lock();
	rc = take_oldest(message);
	engine_unlock();
	return rc;
}

gaspi_return_t pgaspi_passive_receive(gaspi_segment_id_t segment,
				      gaspi_offset_t offset,
				      gaspi_rank_t *sender, gaspi_size_t size,
				      gaspi_timeout_t timeout)
{
	struct message message = { segment_watch(segment), offset, size, 0,
				   health_losses_to_bear(timeout) };
	gaspi_return_t rc = check_output(sender);

	if (!rc)
		rc = check_message(&message);
	if (!rc)
		rc = await_bell(&arrival, try_to_receive, &message,
				&(struct deadline){ timeout, 0 });
	if (!rc)
		*sender = message.rank;
	segment_unwatch(message.segment);
	count_up(COUNT_PASSIVE_RECEIVES, !rc);
	return rc;
}
PROFILED(passive_receive);
