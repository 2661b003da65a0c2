/*
 * One attempt to meet all other steps of the job: has them invited, and again
 * those that were reached and have not called.
 */
#ifndef WIREUP_SURVEY_H
#define WIREUP_SURVEY_H

#include "common/blob.h"
#include "common/loop.h"

struct survey;

struct survey_setup {
	struct loop *loop;
	void *owner;
	/* Returns a socket, as siblings.h says. */
	int (*invite)(void *owner);
	bool (*is_known)(void *owner, uint32_t step);
	/* `problem` is NULL if nobody was missed. It may destroy the survey. */
	void (*ended)(void *owner, const char *problem);
};

struct survey *survey_start(const struct survey_setup *setup);
/* Accepts NULL. */
void survey_destroy(struct survey *survey);
/* A step has become known. */
void survey_review(struct survey *survey);

#endif
