# Programs that the cluster tests run: add each to check_PROGRAMS. One that
# links a library of ours needs -no-install, or libtool makes it a script.
include testsuite/cluster/programs/fabric.mk

check_PROGRAMS += %D%/actor
%C%_actor_SOURCES = %D%/actor.c %D%/actor.h \
	%D%/actor_pmi1.c %D%/actor_pmi2.c %D%/actor_pmix.c
%C%_actor_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
%C%_actor_LDADD = $(PMIX_LIBS) -lpmi2

check_PROGRAMS += %D%/hold_ports
check_PROGRAMS += %D%/stranger

check_PROGRAMS += %D%/greedy_server
%C%_greedy_server_LDADD = libcommon.la

check_LTLIBRARIES += %D%/forged_job.la
%C%_forged_job_la_LDFLAGS = -module -avoid-version -rpath $(abs_builddir)
