#include "common/wire.h"

#include <endian.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

void frame_write_header(uint8_t header[FRAME_HEADER_SIZE], enum frame_type type,
			uint32_t node, uint32_t length)
{
	uint32_t words[] = { htobe32((uint32_t)WIRE_VERSION << 16 | type),
			     htobe32(node), htobe32(length) };

	memcpy(header, words, FRAME_HEADER_SIZE);
}

uint32_t frame_read_header(const uint8_t header[FRAME_HEADER_SIZE],
			   struct frame *frame)
{
	struct reader reader = reader_of(header, FRAME_HEADER_SIZE);
	uint32_t first = take_u32(&reader);

	frame->version = first >> 16;
	frame->type = first & UINT16_MAX;
	frame->node = take_u32(&reader);
	return take_u32(&reader);
}

bool frame_is_between_servers(enum frame_type type)
{
	return type >= FRAME_CHUNK && type <= FRAME_PONG;
}

bool frame_is_for_services(enum frame_type type)
{
	return type >= FRAME_SERVICES;
}

enum lane frame_lane(enum frame_type type)
{
	switch (type) {
	case FRAME_CHUNK:
	case FRAME_LAST_CHUNK:
		return LANE_MESSAGES;
	case FRAME_STREAM:
	case FRAME_VIEWER:
	case FRAME_GONE:
		return LANE_STREAMS;
	default:
		return LANE_URGENT;
	}
}

struct report report_make(enum report_kind kind, uint8_t exit_code,
			  const char *format, ...)
{
	struct report report = { .kind = kind,
				 .culprit = NODE_HUB,
				 .exit_code = exit_code };
	va_list args;

	va_start(args, format);
	(void)vsnprintf(report.text, sizeof(report.text), format, args);
	va_end(args);

	/* It goes to a terminal and to root's log. */
	for (char *c = report.text; *c; c++) {
		if (*c == '\n' || *c == '\t')
			*c = ' ';
		else if (*c < ' ' || *c > '~')
			*c = '?';
	}
	return report;
}

struct blob *report_encode(const struct report *report)
{
	struct blob *blob = blob_create();

	blob_put_u32(blob, report->kind);
	blob_put_u32(blob, report->cause);
	blob_put_u32(blob, report->culprit);
	blob_put_u32(blob, report->exit_code);
	blob_put_string(blob, report->text);
	return blob;
}

bool report_decode(struct reader payload, struct report *report)
{
	uint32_t kind = take_u32(&payload);
	uint32_t cause = take_u32(&payload);
	uint32_t culprit = take_u32(&payload);
	uint32_t exit_code = take_u32(&payload);
	const char *text = take_string(&payload);

	if (payload.failed || kind >= REPORT_KINDS || cause >= CAUSE_COUNT ||
	    exit_code > UINT8_MAX)
		return false;
	*report = report_make(kind, exit_code, "%s", text);
	report->cause = cause;
	report->culprit = culprit;
	return true;
}

/* A program brings these on itself, or the kernel sends them. */
static bool is_fault(int signal)
{
	static const int faults[] = { SIGABRT, SIGBUS,	SIGFPE,	 SIGILL,
				      SIGKILL, SIGPIPE, SIGSEGV, SIGSYS,
				      SIGTRAP, SIGXCPU, SIGXFSZ };

	for (size_t i = 0; i < COUNT_OF(faults); i++)
		if (signal == faults[i])
			return true;
	return false;
}

struct report report_exit(uint32_t rank, const char *node, int wait_status,
			  const char *when)
{
	int code = WEXITSTATUS(wait_status);
	int signal = WTERMSIG(wait_status);
	struct report report;

	if (!WIFSIGNALED(wait_status))
		return report_make(REPORT_FATAL, code ? code : 1,
				   "rank %u on %s exited with code %d %s", rank,
				   node, code, when);
	report = report_make(REPORT_FATAL, 128 + signal,
			     "rank %u on %s was killed by signal %d (%s) %s",
			     rank, node, signal, strsignal(signal), when);
	report.cause = is_fault(signal) ? CAUSE_OTHER : CAUSE_SIGNAL;
	return report;
}
