include testsuite/unit/api.mk
include testsuite/unit/gaspi.mk

sanitizers = -fsanitize=address,undefined -fno-sanitize-recover=all
unit_cppflags = $(AM_CPPFLAGS) $(plugin_includes) $(SODIUM_CFLAGS) \
	$(CHECK_CFLAGS)

# Built only when they are run, so that the cluster tests do not wait for them.
EXTRA_PROGRAMS += %D%/core %D%/pmix_greeting
EXTRA_LIBRARIES += %D%/libsanitized.a
if HAVE_CHECK
TESTS += %D%/core %D%/pmix_greeting
endif

%C%_libsanitized_a_SOURCES = \
	$(common_sources) $(net_sources) $(server_core_sources)
%C%_libsanitized_a_CPPFLAGS = $(unit_cppflags)
%C%_libsanitized_a_CFLAGS = $(AM_CFLAGS) $(sanitizers)

# First what the tests share, and then a file for each subject.
%C%_core_SOURCES = \
	testsuite/scale/agenda.c testsuite/scale/agenda.h \
	testsuite/scale/trial.c testsuite/scale/trial.h \
	testsuite/scale/wires.c testsuite/scale/wires.h \
	%D%/conduit.c %D%/conduit.h \
	%D%/harness.c %D%/harness.h \
	%D%/sample_job.c %D%/sample_job.h \
	%D%/simulator.c %D%/simulator.h \
	%D%/sockets.c %D%/sockets.h \
	%D%/testbed.c %D%/testbed.h \
	%D%/apps.c \
	%D%/collective.c \
	%D%/courier.c \
	%D%/dialing.c \
	%D%/exchange.c \
	%D%/frames.c \
	%D%/handshake.c \
	%D%/hub.c \
	%D%/job.c \
	%D%/judge.c \
	%D%/ledger.c \
	%D%/link.c \
	%D%/mesh.c \
	%D%/mesh_leaving.c \
	%D%/network.c \
	%D%/pmi_mapping.c \
	%D%/pmi_request.c \
	%D%/pmi_session.c \
	%D%/pmix_line.c \
	%D%/ports.c \
	%D%/ranks.c \
	%D%/report.c \
	%D%/roster.c \
	%D%/scaling.c \
	%D%/sweep.c \
	%D%/site.c \
	%D%/spawn.c
%C%_core_CPPFLAGS = $(unit_cppflags)
%C%_core_CFLAGS = $(AM_CFLAGS) $(sanitizers)
%C%_core_LDADD = %D%/libsanitized.a $(CHECK_LIBS) $(SODIUM_LIBS)

# Apart from the rest, because release.c replaces listen() and accept().
%C%_pmix_greeting_SOURCES = %D%/pmix_greeting.c %D%/harness.c \
	%D%/sample_greeting.c %D%/sample_greeting.h src/server/pmix/release.c
%C%_pmix_greeting_SOURCES += %D%/pmix_request.c \
	%D%/sample_request.c %D%/sample_request.h \
	src/server/pmix/codec.c src/server/pmix/encoding.c
%C%_pmix_greeting_SOURCES += %D%/pmix_identity.c src/server/pmix/identity.c
%C%_pmix_greeting_CPPFLAGS = $(unit_cppflags) $(HWLOC_CFLAGS) $(PMIX_CFLAGS)
%C%_pmix_greeting_CFLAGS = $(%C%_core_CFLAGS)
%C%_pmix_greeting_LDADD = $(%C%_core_LDADD) $(PMIX_LIBS)

include testsuite/unit/steps.mk

%C%_core_SOURCES += %D%/stream.c %D%/stream_text.c
