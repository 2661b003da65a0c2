# What does no I/O and needs no libpmix, which the unit tests build too.
server_core_sources = \
	%D%/apps.c %D%/apps.h \
	%D%/roster.c %D%/roster.h \
	%D%/server.c %D%/server.h \
	%D%/waits.c %D%/waits.h \
	%D%/pmi/mapping.c %D%/pmi/mapping.h \
	%D%/pmi/pmi1.c %D%/pmi/pmi2.c \
	%D%/pmi/request.c %D%/pmi/request.h \
	%D%/pmi/service.c %D%/pmi/service.h \
	%D%/pmi/session.c %D%/pmi/session.h \
	%D%/pmi/store.c %D%/pmi/store.h \
	%D%/pmix/archive.c %D%/pmix/archive.h \
	%D%/pmix/ledger.c %D%/pmix/ledger.h \
	%D%/pmix/line.c %D%/pmix/line.h \
	%D%/pmix/sweep.c %D%/pmix/sweep.h

pkglibexec_PROGRAMS += wireup-server
wireup_server_SOURCES = $(server_core_sources) \
	%D%/confine.c %D%/confine.h \
	%D%/descendants.c %D%/descendants.h \
	%D%/isolation.c %D%/isolation.h \
	%D%/main.c \
	%D%/scratch.c %D%/scratch.h \
	%D%/topology.c %D%/topology.h \
	%D%/pmi/channels.c %D%/pmi/channels.h \
	%D%/pmi/speaker.c %D%/pmi/speaker.h \
	%D%/pmix/answers.c %D%/pmix/answers.h \
	%D%/pmix/codec.c %D%/pmix/codec.h \
	%D%/pmix/commits.c %D%/pmix/commits.h \
	%D%/pmix/encoding.c %D%/pmix/encoding.h \
	%D%/pmix/fences.c %D%/pmix/fences.h \
	%D%/pmix/front.c %D%/pmix/front.h \
	%D%/pmix/gate.c %D%/pmix/gate.h \
	%D%/pmix/gets.c %D%/pmix/gets.h \
	%D%/pmix/identity.c %D%/pmix/identity.h \
	%D%/pmix/locality.c %D%/pmix/locality.h \
	%D%/pmix/meeting.c %D%/pmix/meeting.h \
	%D%/pmix/namespace.c %D%/pmix/namespace.h \
	%D%/pmix/peeks.c %D%/pmix/peeks.h \
	%D%/pmix/refusal.c %D%/pmix/refusal.h \
	%D%/pmix/release.c %D%/pmix/release.h \
	%D%/pmix/tap.c %D%/pmix/tap.h \
	%D%/pmix/upcall.c %D%/pmix/upcall.h
wireup_server_CPPFLAGS = $(AM_CPPFLAGS) $(SODIUM_CFLAGS) $(SECCOMP_CFLAGS) \
	$(HWLOC_CFLAGS) $(PMIX_CFLAGS)
wireup_server_LDFLAGS = -pthread
wireup_server_LDADD = libcommon.la $(PMIX_LIBS) $(HWLOC_LIBS) $(SECCOMP_LIBS)

include src/server/letters.mk
include src/server/spawn/local.mk
include src/server/groups.mk
include src/server/stream/local.mk
