/* The running steps that a command's JOB[.STEP] chooses. */
#ifndef WIREUP_CHOICE_H
#define WIREUP_CHOICE_H

#include "glue/release.h"

/* NO_VAL for any. */
struct choice {
	uint32_t job_id, step_id;
};

bool choice_read(const char *text, struct choice *choice);
bool choice_has(const struct choice *choice, const job_step_info_t *step);

/* With those of the step's other components. The caller frees the list. */
char *nodes_of_step(const job_step_info_response_msg_t *all,
		    const slurm_step_id_t *id);
/* Why this user may not see it, or NULL. */
const char *step_refusal(const job_step_info_t *step);

#endif
