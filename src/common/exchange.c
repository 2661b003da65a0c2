#include "common/exchange.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

_Static_assert((int)TREE_WIDTH_MAX <= EXCHANGE_AWAITED_MAX, "children fit");

struct contribution {
	struct contribution *next;
	uint32_t node;
	/* Of the subtree's data, which the message holds unless it is NULL. */
	size_t size;
	struct blob *message;
};

static void drop_parts(struct exchange *exchange)
{
	struct contribution *contribution, *next;

	LL_FOREACH_SAFE(exchange->contributions, contribution, next) {
		blob_drop(contribution->message);
		free(contribution);
	}
	exchange->contributions = NULL;
	blob_drop(exchange->gathered);
	exchange->gathered = NULL;
}

void exchange_clear(struct exchange *exchange)
{
	drop_parts(exchange);
	spread_destroy(exchange->spread);
	exchange->spread = NULL;
	blob_drop(exchange->result);
	exchange->result = NULL;
}

struct blob *exchange_start_message(const struct exchange *exchange,
				    enum message_type type)
{
	struct blob *message = blob_create();

	blob_put_u32(message, type);
	blob_put(message, exchange->key, EXCHANGE_KEY_SIZE);
	blob_put_u32(message, exchange->sequence);
	return message;
}

static struct reader body_of(const struct blob *message)
{
	struct reader reader = blob_reader(message);

	take_bytes(&reader, EXCHANGE_HEADING_SIZE);
	return reader;
}

static void send_numbers(void *owner, uint32_t node, enum message_type type,
			 const uint32_t *numbers, size_t count,
			 struct slice tail)
{
	const struct exchange *exchange = owner;
	struct blob *message = exchange_start_message(exchange, type);

	for (size_t i = 0; i < count; i++)
		blob_put_u32(message, numbers[i]);
	exchange->send(exchange->owner, node, message, tail);
	blob_drop(message);
}

static struct contribution *contribution_of(const struct exchange *exchange,
					    uint32_t node)
{
	struct contribution *contribution;

	LL_SEARCH_SCALAR(exchange->contributions, contribution, node, node);
	return contribution;
}

uint32_t exchange_list_awaited(const struct exchange *exchange,
			       uint32_t nodes[EXCHANGE_AWAITED_MAX])
{
	const struct tree *tree = exchange->tree;
	uint32_t count = 0;

	if (exchange->phase == EXCHANGE_SPREADING)
		return spread_list_awaited(exchange->spread, nodes);
	if (exchange->phase == EXCHANGE_AWAITING_PARENT) {
		nodes[0] = tree->parent;
		return 1;
	}
	for (uint32_t i = 0; i < tree->child_count; i++)
		if (!contribution_of(exchange, tree->children[i]))
			nodes[count++] = tree->children[i];
	return count;
}

static void complete(struct exchange *exchange, struct blob *result,
		     struct reader data)
{
	blob_hold(result);
	exchange_clear(exchange);
	exchange->phase = EXCHANGE_COMPLETE;
	exchange->result = result;
	exchange->data = data;
}

static void pass_down(struct exchange *exchange, struct blob *down)
{
	const struct tree *tree = exchange->tree;

	for (uint32_t i = 0; i < tree->child_count; i++)
		exchange->send(exchange->owner, tree->children[i], down,
			       (struct slice){ 0 });
	complete(exchange, down, body_of(down));
}

static struct spread *spread_of(struct exchange *exchange)
{
	if (!exchange->spread)
		exchange->spread = spread_create(&(struct spread_setup){
			.tree = exchange->tree,
			.piece_max = exchange->tuning->piece_max,
			.owner = exchange,
			.send = send_numbers,
		});
	return exchange->spread;
}

/* Tells each child where its subtree's data belongs. */
static void start_spreading(struct exchange *exchange, size_t total,
			    size_t offset)
{
	const struct tree *tree = exchange->tree;
	uint32_t numbers[] = { total, offset + exchange->own_size };

	for (uint32_t i = 0; i < tree->child_count; i++) {
		send_numbers(exchange, tree->children[i], MESSAGE_SPREAD,
			     numbers, COUNT_OF(numbers), (struct slice){ 0 });
		numbers[1] +=
			contribution_of(exchange, tree->children[i])->size;
	}
	exchange->phase = EXCHANGE_SPREADING;
	spread_begin(spread_of(exchange), total, offset,
		     reader_of(body_of(exchange->gathered).data,
			       exchange->own_size));
	drop_parts(exchange);
}

/* Once all children have contributed. It stops just past the limit. */
static uint32_t size_of_subtree(const struct exchange *exchange)
{
	const struct tree *tree = exchange->tree;
	uint64_t size = exchange->own_size;

	for (uint32_t i = 0; i < tree->child_count; i++)
		size += contribution_of(exchange, tree->children[i])->size;
	return MIN(size, EXCHANGE_MAX + 1);
}

/* Adds the children's data to this node's, if the tree is to carry it. */
static bool gather(struct exchange *exchange, size_t size)
{
	const struct tree *tree = exchange->tree;
	bool carried = size <= tuning_carried_max(exchange->tuning, tree);

	for (uint32_t i = 0; i < tree->child_count; i++) {
		struct contribution *child =
			contribution_of(exchange, tree->children[i]);

		carried = carried && child->message;
		if (carried)
			blob_put(exchange->gathered,
				 body_of(child->message).data, child->size);
		blob_drop(child->message);
		child->message = NULL;
	}
	return carried;
}

static bool is_root(const struct exchange *exchange)
{
	return exchange->tree->parent == exchange->node;
}

static void pass_up(struct exchange *exchange, uint32_t size, bool carried)
{
	uint32_t parent = exchange->tree->parent;

	if (carried)
		exchange->send(exchange->owner, parent, exchange->gathered,
			       (struct slice){ 0 });
	else
		send_numbers(exchange, parent, MESSAGE_SIZE, &size, 1,
			     (struct slice){ 0 });
	exchange->phase = EXCHANGE_AWAITING_PARENT;
}

static void advance(struct exchange *exchange)
{
	uint32_t awaited[EXCHANGE_AWAITED_MAX];
	uint32_t size;
	bool carried;

	if (exchange->phase != EXCHANGE_AWAITING_CHILDREN ||
	    exchange_list_awaited(exchange, awaited))
		return;
	size = size_of_subtree(exchange);
	carried = gather(exchange, size);
	if (!is_root(exchange))
		pass_up(exchange, size, carried);
	else if (carried)
		pass_down(exchange, exchange->gathered);
	else if (size > EXCHANGE_MAX)
		exchange->phase = EXCHANGE_TOO_LARGE;
	else
		start_spreading(exchange, size, 0);
}

void exchange_enter(struct exchange *exchange, struct reader data)
{
	if (exchange->phase > EXCHANGE_AWAITING_CHILDREN)
		return;
	exchange->phase = EXCHANGE_AWAITING_CHILDREN;
	blob_drop(exchange->gathered);
	exchange->gathered = exchange_start_message(
		exchange, is_root(exchange) ? MESSAGE_DOWN : MESSAGE_UP);
	blob_put(exchange->gathered, data.data, data.size);
	exchange->own_size = data.size;
	advance(exchange);
}

static bool take_contribution(struct exchange *exchange, uint32_t node,
			      size_t size, struct blob *message)
{
	struct contribution *child;

	if (exchange->phase > EXCHANGE_AWAITING_CHILDREN ||
	    contribution_of(exchange, node) || (!message && !size))
		return false;
	child = must_calloc(1, sizeof(*child));
	child->node = node;
	child->size = size;
	child->message = message ? blob_hold(message) : NULL;
	LL_PREPEND(exchange->contributions, child);
	advance(exchange);
	return true;
}

static bool take_offset(struct exchange *exchange, struct reader body)
{
	size_t total = take_u32(&body);
	size_t offset = take_u32(&body);

	if (body.failed || !total || total > EXCHANGE_MAX ||
	    offset + size_of_subtree(exchange) > total)
		return false;
	start_spreading(exchange, total, offset);
	return true;
}

/* No node spreads before all have sent their part up. */
static bool take_for_spread(struct exchange *exchange, uint32_t node,
			    uint32_t type, struct reader body)
{
	struct blob *result;

	if (exchange->phase < EXCHANGE_AWAITING_PARENT)
		return false;
	if (type == MESSAGE_WANT
		    ? !spread_take_want(spread_of(exchange), node, body)
		    : !spread_take_piece(spread_of(exchange), node, body))
		return false;
	result = spread_result(exchange->spread);
	if (result)
		complete(exchange, result, blob_reader(result));
	return true;
}

bool exchange_take(struct exchange *exchange, uint32_t node,
		   struct blob *message)
{
	struct reader heading = blob_reader(message), body = body_of(message);
	uint32_t type = take_u32(&heading);
	bool from_awaited_parent =
		exchange->phase == EXCHANGE_AWAITING_PARENT &&
		node == exchange->tree->parent;

	switch (type) {
	case MESSAGE_UP:
		return take_contribution(exchange, node, body.size, message);
	case MESSAGE_SIZE:
		return take_contribution(exchange, node, take_u32(&body), NULL);
	case MESSAGE_DOWN:
		if (from_awaited_parent)
			pass_down(exchange, message);
		return from_awaited_parent;
	case MESSAGE_SPREAD:
		return from_awaited_parent && take_offset(exchange, body);
	case MESSAGE_WANT:
	case MESSAGE_PIECE:
		return take_for_spread(exchange, node, type, body);
	default:
		return false;
	}
}
