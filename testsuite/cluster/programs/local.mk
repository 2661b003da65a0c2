# Programs that the cluster tests run: add each to check_PROGRAMS. One that
# links a library of ours needs -no-install, or libtool makes it a script.
include testsuite/cluster/programs/envoy.mk
include testsuite/cluster/programs/fabric.mk
include testsuite/cluster/programs/spawn.mk
include testsuite/cluster/programs/gaspi/local.mk

check_PROGRAMS += %D%/actor
%C%_actor_SOURCES = %D%/actor.c %D%/actor.h \
	%D%/actor_pmi1.c %D%/actor_pmi2.c %D%/actor_pmix.c \
	%D%/actor_pmix.h %D%/actor_services.c
%C%_actor_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
%C%_actor_LDADD = $(PMIX_LIBS) -lpmi2

check_PROGRAMS += %D%/hold_ports
check_PROGRAMS += %D%/stranger

check_PROGRAMS += %D%/greedy_server
%C%_greedy_server_LDADD = libcommon.la

check_LTLIBRARIES += %D%/forged_job.la
%C%_forged_job_la_LDFLAGS = -module -avoid-version -rpath $(abs_builddir)

check_PROGRAMS += %D%/sweeper %D%/topology %D%/values
%C%_values_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
%C%_values_LDADD = $(PMIX_LIBS)
%C%_sweeper_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
%C%_sweeper_LDADD = $(PMIX_LIBS)
%C%_topology_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
%C%_topology_LDADD = $(PMIX_LIBS) -lpmi2

# The server, telling libpmix as little of any step as of a huge one.
check_PROGRAMS += %D%/brief_server
%C%_brief_server_SOURCES = src/server/pmix/namespace.c
%C%_brief_server_CPPFLAGS = $(wireup_server_CPPFLAGS) -DDESCRIBED_RANKS_MAX=0
%C%_brief_server_LDFLAGS = $(wireup_server_LDFLAGS) -Wl,--allow-multiple-definition
%C%_brief_server_LDADD = $(wireup_server_OBJECTS) $(wireup_server_LDADD)
EXTRA_%C%_brief_server_DEPENDENCIES = wireup-server

check_PROGRAMS += %D%/streamer
%C%_streamer_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
%C%_streamer_LDADD = $(PMIX_LIBS)
