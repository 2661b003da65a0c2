#include "inspect/choice.h"

#include <unistd.h>

#include "common/blob.h"
#include "common/number.h"

bool choice_read(const char *text, struct choice *choice)
{
	return scan_u32(&text, &choice->job_id) &&
	       choice->job_id < SLURM_MAX_NORMAL_STEP_ID &&
	       (!*text ||
		(*text == '.' && parse_u32(text + 1, &choice->step_id)));
}

/* The components of a heterogeneous step within one job are listed apart. */
bool choice_has(const struct choice *choice, const job_step_info_t *step)
{
	const slurm_step_id_t *id = &step->step_id;

	return id->step_id <= SLURM_MAX_NORMAL_STEP_ID &&
	       (id->step_het_comp == NO_VAL || !id->step_het_comp) &&
	       (choice->step_id == NO_VAL || choice->step_id == id->step_id) &&
	       (choice->job_id != NO_VAL || !getuid() ||
		step->user_id == getuid());
}

char *nodes_of_step(const job_step_info_response_msg_t *all,
		    const slurm_step_id_t *id)
{
	struct blob *names = blob_create();
	char *text;

	for (uint32_t i = 0; i < all->job_step_count; i++) {
		const job_step_info_t *step = &all->job_steps[i];

		if (step->step_id.job_id == id->job_id &&
		    step->step_id.step_id == id->step_id && step->nodes)
			blob_print(names, "%s%s", names->size ? "," : "",
				   step->nodes);
	}
	text = must_strdup(blob_text(names));
	blob_drop(names);
	return text;
}

const char *step_refusal(const job_step_info_t *step)
{
	return getuid() && step->user_id != getuid()
		       ? "only its owner and root may see it"
		       : NULL;
}
