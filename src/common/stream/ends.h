/*
 * Under WIREUP_FORWARD a task's standard descriptors lead to its server, which
 * copies between them and those that Slurm made for the task. The server finds
 * each task's after all channels, in this order. Some may be closed.
 */
#ifndef WIREUP_STREAM_ENDS_H
#define WIREUP_STREAM_ENDS_H

enum stdio_end {
	/* Neither, for input from a file. No Slurm's, for /dev/null. */
	STDIN_TO_TASK,
	STDIN_FROM_SLURM,
	/* None of the six, for a task with a terminal. */
	STDOUT_FROM_TASK,
	STDOUT_TO_SLURM,
	/* Neither, when it goes to the same file: it then shares those. */
	STDERR_FROM_TASK,
	STDERR_TO_SLURM,
	STDIO_ENDS,
};

#endif
