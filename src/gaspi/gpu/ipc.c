#include "gaspi/gpu/ipc.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "gaspi/gpu/memory.h"

/*
 * A letter's subject and number are a segment's id and generation. The answer
 * has the flag, and this unless it is a refusal.
 */
struct grant {
	struct cu_ipc_handle handle;
	uint64_t offset; /* of the segment in its allocation */
};

/* CUDA maps into one context, so each of our devices has its own. */
struct mapping {
	struct view *view;
	struct gpu *gpu;
	enum outcome outcome;
	void *allocation;
	char *memory;
	struct mapping *next;
};

static struct mapping *mappings;

enum outcome ipc_map(struct view *view, struct gpu *gpu, char **memory)
{
	const struct description *description = &view->description;
	struct heading question = { LETTER_IPC, description->id,
				    description->generation, false };
	struct mapping *mapping;

	LL_FOREACH(mappings, mapping) {
		if (mapping->view == view && mapping->gpu == gpu) {
			*memory = mapping->memory;
			return mapping->outcome;
		}
	}
	mapping = must_calloc(1, sizeof(*mapping));
	*mapping = (struct mapping){ view, gpu, .outcome = OUTCOME_PENDING };
	view->holders++;
	LL_PREPEND(mappings, mapping);
	letter_post(peer_get(description->rank),
		    letter_create(question, NULL, 0));
	return OUTCOME_PENDING;
}

void ipc_unmap(const struct view *view)
{
	struct mapping *mapping, *next;

	LL_FOREACH_SAFE(mappings, mapping, next) {
		if (view && mapping->view != view)
			continue;
		if (mapping->outcome == OUTCOME_DONE)
			ON_GPU(mapping->gpu,
			       driver.ipc_close(mapping->allocation));
		view_release(mapping->view);
		LL_DELETE(mappings, mapping);
		free(mapping);
	}
}

static bool make_grant(const struct letter *question, struct grant *grant)
{
	const struct heading *heading = &question->heading;
	struct segment *segment = heading->subject < SEGMENT_IDS
					  ? segment_find(heading->subject)
					  : NULL;
	struct device_memory *memory;

	if (!segment || segment->description.generation != heading->number ||
	    !segment->device)
		return false;
	/* Also after a refusal, so that the peer hears when to forget it. */
	segment_note_key(segment, question->sender->rank);
	memory = memory_of(segment);
	grant->offset = segment->memory - memory->allocation;
	return !ON_GPU(memory->gpu,
		       driver.ipc_export(&grant->handle, memory->allocation));
}

static void answer(const struct letter *question)
{
	struct heading heading = question->heading;
	struct grant grant = { 0 };
	size_t size = make_grant(question, &grant) ? sizeof(grant) : 0;

	heading.flag = true;
	letter_post(question->sender, letter_create(heading, &grant, size));
}

static enum outcome open_grant(struct mapping *mapping,
			       const struct letter *answer)
{
	struct grant grant;

	if (answer->size != sizeof(grant))
		return OUTCOME_FAILED;
	memcpy(&grant, answer->data, sizeof(grant));
	if (ON_GPU(mapping->gpu,
		   driver.ipc_open(&mapping->allocation, grant.handle,
				   CU_IPC_ENABLES_PEER_ACCESS)))
		return OUTCOME_FAILED;
	mapping->memory = (char *)mapping->allocation + grant.offset;
	return OUTCOME_DONE;
}

static void take_answer(const struct letter *answer)
{
	struct mapping *mapping;

	LL_FOREACH(mappings, mapping) {
		const struct description *known = &mapping->view->description;

		if (mapping->outcome == OUTCOME_PENDING &&
		    known->rank == answer->sender->rank &&
		    known->id == answer->heading.subject &&
		    known->generation == answer->heading.number)
			mapping->outcome = open_grant(mapping, answer);
	}
}

void ipc_take_letter(struct letter *letter)
{
	if (letter->heading.flag)
		take_answer(letter);
	else
		answer(letter);
	free(letter);
}
