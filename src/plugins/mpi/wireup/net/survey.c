#include "net/survey.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

enum {
	/* The pause doubles, so all rounds take 8 s. */
	FIRST_PAUSE_MS = 250,
	ROUNDS_MAX = 5,
	/* Slurm itself tries for longer than this to reach its controller. */
	INVITING_PATIENCE_MS = 60 * 1000,
};

struct survey {
	struct survey_setup setup;
	/* Open while invitations are being delivered. */
	struct watch messenger;
	struct blob *reached;
	int round;
	struct timer next_round, review;
};

static void on_review(void *owner)
{
	struct survey *survey = owner;
	const struct survey_setup *setup = &survey->setup;
	struct reader reached = blob_reader(survey->reached);
	uint32_t step;

	if (survey->messenger.fd >= 0)
		return;
	do
		step = take_u32(&reached);
	while (!reached.failed && step != UINT32_MAX &&
	       setup->is_known(setup->owner, step));
	if (reached.failed)
		setup->ended(setup->owner, "Slurm does not list them");
	else if (step == UINT32_MAX)
		setup->ended(setup->owner, NULL);
}

void survey_review(struct survey *survey)
{
	if (survey->reached)
		loop_after(survey->setup.loop, &survey->review, 0);
}

static void on_words(void *owner, uint32_t events)
{
	struct survey *survey = owner;
	char bytes[1024];
	ssize_t size =
		recv(survey->messenger.fd, bytes, sizeof(bytes), MSG_DONTWAIT);

	if (size > 0) {
		blob_put(survey->reached, bytes, size);
	} else if (!size || errno != EAGAIN) {
		loop_close(survey->setup.loop, &survey->messenger);
		loop_after(survey->setup.loop, &survey->next_round,
			   FIRST_PAUSE_MS << (survey->round - 1));
		survey_review(survey);
	}
}

static void start_round(void *owner)
{
	struct survey *survey = owner;
	const struct survey_setup *setup = &survey->setup;

	if (survey->messenger.fd >= 0) {
		setup->ended(setup->owner, "Slurm does not answer");
		return;
	}
	if (survey->round++ == ROUNDS_MAX) {
		setup->ended(
			setup->owner,
			"the srun of one is stopped, or cannot reach this host's SrunPortRange");
		return;
	}
	blob_drop(survey->reached);
	survey->reached = blob_create();
	survey->messenger.fd = setup->invite(setup->owner);
	if (survey->messenger.fd < 0) {
		setup->ended(setup->owner, "wireup-inspect cannot be run");
		return;
	}
	loop_watch(setup->loop, &survey->messenger, EPOLLIN);
	loop_after(setup->loop, &survey->next_round, INVITING_PATIENCE_MS);
}

struct survey *survey_start(const struct survey_setup *setup)
{
	struct survey *survey = must_calloc(1, sizeof(*survey));

	*survey = (struct survey){
		.setup = *setup,
		.messenger = { .fd = -1, .ready = on_words, .owner = survey },
		.next_round = { .expired = start_round, .owner = survey },
		.review = { .expired = on_review, .owner = survey },
	};
	loop_after(setup->loop, &survey->next_round, 0);
	return survey;
}

void survey_destroy(struct survey *survey)
{
	if (!survey)
		return;
	loop_close(survey->setup.loop, &survey->messenger);
	loop_cancel(survey->setup.loop, &survey->next_round);
	loop_cancel(survey->setup.loop, &survey->review);
	blob_drop(survey->reached);
	free(survey);
}
