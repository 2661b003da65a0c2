#include "common/letter.h"

#include <sys/param.h>

enum {
	HEAD_SIZE = 5 * sizeof(uint32_t)
};

struct letter letter_make(enum letter_type type, struct party from,
			  struct party to, struct blob *body)
{
	return (struct letter){ type, from, to, body,
				body ? blob_reader(body) : reader_of("", 0) };
}

void letter_cut(const struct letter *letter,
		void (*send)(void *owner, enum frame_type type,
			     struct slice payload),
		void *owner)
{
	struct blob *head = blob_create();
	struct slice piece = { head, 0, HEAD_SIZE };
	struct reader rest = letter->body;

	blob_put_u32(head, letter->type);
	blob_put_u32(head, letter->from.step);
	blob_put_u32(head, letter->from.node);
	blob_put_u32(head, letter->to.step);
	blob_put_u32(head, letter->to.node);
	while (rest.size) {
		send(owner, FRAME_LETTER_PART, piece);
		piece = (struct slice){ letter->storage,
					rest.data - letter->storage->data,
					MIN(rest.size, FRAME_PAYLOAD_MAX) };
		take_bytes(&rest, piece.size);
	}
	send(owner, FRAME_LETTER_END, piece);
	blob_drop(head);
}

bool frame_is_of_letter(enum frame_type type)
{
	return type == FRAME_LETTER_PART || type == FRAME_LETTER_END;
}

static struct party take_party(struct reader *reader)
{
	uint32_t step = take_u32(reader);

	return (struct party){ step, take_u32(reader) };
}

bool letter_assemble(struct blob **arriving, const struct frame *frame,
		     struct letter *letter)
{
	struct blob *bytes = *arriving ? *arriving : blob_create();

	if (bytes->size <= HEAD_SIZE + LETTER_MAX)
		blob_put(bytes, frame->payload.data, frame->payload.size);
	*arriving = bytes;
	if (frame->type != FRAME_LETTER_END)
		return false;
	*arriving = NULL;
	letter->storage = bytes;
	letter->body = blob_reader(bytes);
	letter->type = take_u32(&letter->body);
	letter->from = take_party(&letter->body);
	letter->to = take_party(&letter->body);
	if (!letter->body.failed && letter->body.size <= LETTER_MAX)
		return true;
	blob_drop(bytes);
	return false;
}
