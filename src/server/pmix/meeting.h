/*
 * This node's members of one collective: a fence, or a group's construction or
 * end. Once all have called, the node enters it with the other members' nodes.
 */
#ifndef WIREUP_PMIX_MEETING_H
#define WIREUP_PMIX_MEETING_H

#include "common/assembly.h"
#include "server/pmix/tap.h"
#include "server/pmix/upcall.h"

struct meeting;

struct agenda {
	/* The subject's kind, and that for members of several steps. */
	uint32_t kind;
	enum assembly_kind assembly_kind;
	/* For a call that names a step which has ended, or never was. */
	pmix_status_t no_such_step;
	/* Appends this node's data, and says what the collective does. */
	enum assembly_effect (*contribute)(const struct meeting *meeting,
					   struct blob *data);
	/*
	 * Answers the calls. It may take the name and the members. The outcome
	 * is NULL if the meeting is called off here.
	 */
	void (*adjourn)(struct meeting *meeting, pmix_status_t status,
			const struct outcome *outcome);
};

struct meeting {
	/* The group's, or "". */
	char *name;
	struct assembly members;
	/* Borrows this step's members. */
	struct subject subject;
	/* By task; NULL for one that has not called. */
	struct call **calls;
	uint64_t entered_us;

	struct meeting *prev, *next;
	const struct agenda *agenda;
	uint32_t missing;
	/* The deadline is 0 for none. */
	uint64_t begun_ms, deadline;
	/* Once all are in, for members in one step or in several. */
	struct collective *collective;
	struct gather *gather;
};

void meetings_open(const struct pmix_host *host);
/* As a program ends. */
void meetings_cancel_all(void);

/* Takes over a call, whose processes are the members. */
void meeting_attend(const struct agenda *agenda, struct call *call);

#endif
