/*
 * For srun: invites the hubs of the job's other steps to call it. The order and
 * the answer are those of net/siblings.h.
 */
#include <endian.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/insight.h"
#include "common/number.h"
#include "inspect/ask.h"
#include "inspect/inspect.h"
#include "net/siblings.h"

enum {
	/* Processes, since slurm_forward_data() blocks. */
	MESSENGERS_MAX = 16,
	/* srun has given up by then. */
	PATIENCE_S = 60,
};

struct order {
	const uint8_t *secret;
	uint32_t job_id, step_id, port;
	struct reader left_out;
};

static bool is_wanted(const struct order *order, const job_step_info_t *step)
{
	const slurm_step_id_t *id = &step->step_id;
	struct reader left_out = order->left_out;

	while (left_out.size)
		if (take_u32(&left_out) == id->step_id)
			return false;
	return id->job_id == order->job_id && id->step_id != order->step_id &&
	       id->step_id <= SLURM_MAX_NORMAL_STEP_ID &&
	       step->user_id == getuid() && step->nodes;
}

static bool answer(uint32_t number)
{
	uint32_t encoded = htobe32(number);

	return write(STDOUT_FILENO, &encoded, sizeof(encoded)) > 0;
}

static bool invite(const struct order *order, const job_step_info_t *step)
{
	struct inquiry inquiry = {
		.secret = order->secret,
		.port = order->port,
		.purpose = blob_create(),
		.socket_path = must_format(
			INQUIRY_SOCKET_FORMAT, slurm_conf.slurmd_spooldir,
			order->job_id, step->step_id.step_id),
	};
	host_list_t others = slurm_hostlist_create(step->nodes);
	host_list_t first = slurm_hostlist_create(slurm_hostlist_shift(others));

	blob_put_u32(inquiry.purpose, INQUIRY_MEET);
	blob_put_u32(inquiry.purpose, order->job_id);
	blob_put_u32(inquiry.purpose, order->step_id);
	return inquiry_deliver(&inquiry, first) ||
	       (slurm_hostlist_count(others) &&
		inquiry_deliver(&inquiry, others));
}

static bool invite_all(const struct order *order)
{
	job_step_info_response_msg_t *all;
	int running = 0;

	slurm_init(NULL);
	if (list_steps(order->job_id, &all))
		return false;
	for (uint32_t i = 0; i < all->job_step_count; i++) {
		const job_step_info_t *step = &all->job_steps[i];
		pid_t pid;

		if (!is_wanted(order, step))
			continue;
		if (++running > MESSENGERS_MAX)
			wait(NULL);
		pid = fork();
		if (pid < 0)
			return false;
		if (!pid) {
			alarm(PATIENCE_S);
			_exit(!invite(order, step) ||
			      !answer(step->step_id.step_id));
		}
	}
	while (wait(NULL) > 0)
		continue;
	return answer(UINT32_MAX);
}

int invite_main(const char *port)
{
	struct order order = { .left_out = reader_of_file(STDIN_FILENO) };
	sigset_t none;
	pid_t pid;

	order.secret = take_bytes(&order.left_out, SECRET_SIZE);
	order.job_id = take_u32(&order.left_out);
	order.step_id = take_u32(&order.left_out);
	if (order.left_out.failed || !parse_u32(port, &order.port))
		return EXIT_USAGE;
	/* srun waits for this process only. */
	pid = fork();
	if (pid)
		return pid < 0;
	/* libslurm would complain of each step that has just ended. */
	if (!freopen("/dev/null", "w", stderr))
		return EXIT_FAILURE;
	closefrom(STDERR_FILENO + 1);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	alarm(PATIENCE_S);
	return !invite_all(&order);
}
