/* The text behind wireup_error(). */
#ifndef WIREUP_API_ERROR_H
#define WIREUP_API_ERROR_H

#define ERROR_TEXT_SIZE 512

/* A failure that is kept, to be reported later or more than once. */
struct failure {
	int code;
	char text[ERROR_TEXT_SIZE];
};

/* Sets the text and returns code. An argument may be wireup_error() itself. */
int error_set(int code, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Reports errno as "cannot ACTION: ...". */
int error_from_errno(const char *action);

int error_no_memory(void);

void failure_keep(struct failure *failure, int code);
int failure_report(const struct failure *failure);

#endif
