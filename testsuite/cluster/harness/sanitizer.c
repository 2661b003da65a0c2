/*
 * Linked into all that runs under WIREUP_SANITIZE, since no environment
 * reaches wireup-server.
 */
#include <dlfcn.h>
#include <signal.h>

/* Where sanitizer.bash looks. */
#define REPORTS "/var/tmp/sanitizer"
#define OPTIONS "log_path=" REPORTS " log_exe_name=1 handle_abort=1 "

/* NOLINTBEGIN: the runtimes and the linker choose these names. */

/* The leak check needs ptrace, and Slurm and libpmix free little at exit. */
const char *__asan_default_options(void)
{
	return OPTIONS "detect_leaks=0 verify_asan_link_order=0";
}

const char *__ubsan_default_options(void)
{
	return OPTIONS "print_stacktrace=1";
}

/* Slurm's own races must change neither srun's status nor its time. */
const char *__tsan_default_options(void)
{
	return OPTIONS "exitcode=0 atexit_sleep_ms=0";
}

/* libpmix's listener closes the pipe that stops it while that is written to. */
const char *__tsan_default_suppressions(void)
{
	return "race:pmix_ptl_base_stop_listening\n"
	       /* It only looks at descriptors that Slurm may be closing. */
	       "race:glue/output.c\n";
}

/* TSan takes any clone() for a fork, even one that shares its memory. */
int __wrap_clone(int (*run)(void *), void *stack, int flags, void *argument)
{
	int __clone(int (*)(void *), void *, int, void *, ...);

	return __clone(run, stack, flags, argument);
}

/* A fault whose signal is blocked kills without a report. */
int __wrap_sigfillset(sigset_t *set)
{
	int __real_sigfillset(sigset_t *);

	return __real_sigfillset(set) || sigdelset(set, SIGSEGV) ||
	       sigdelset(set, SIGBUS) || sigdelset(set, SIGFPE);
}

/* GCC's UBSan hands its log_path to ASan's copy of this function. */
__attribute__((constructor)) static void redirect_ubsan(void)
{
	void *ubsan = dlopen("libubsan.so.1", RTLD_LAZY | RTLD_NOLOAD);
	void (*set_path)(const char *);

	if (ubsan && (set_path = dlsym(ubsan, "__sanitizer_set_report_path")))
		set_path(REPORTS);
}

/* NOLINTEND */
