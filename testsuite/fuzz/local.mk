# Built only on request, because libFuzzer needs clang.
EXTRA_PROGRAMS += %D%/fuzzer
EXTRA_LIBRARIES += %D%/libfuzzed.a

FUZZ_CC = clang
$(%C%_fuzzer_OBJECTS) $(%C%_libfuzzed_a_OBJECTS): CC = $(FUZZ_CC)

# As an archive, so that virtual_loop.c takes the place of loop.c.
%C%_libfuzzed_a_SOURCES = $(common_sources) $(server_core_sources) \
	$(office_sources) src/plugins/mpi/wireup/family/placement.c \
	src/server/pmix/codec.c src/server/pmix/encoding.c \
	src/server/pmix/dialect.c src/server/pmix/packing.c \
	src/server/pmix/identity.c src/server/pmix/release.c
%C%_libfuzzed_a_CPPFLAGS = $(%C%_fuzzer_CPPFLAGS)
%C%_libfuzzed_a_CFLAGS = $(%C%_fuzzer_CFLAGS)

%C%_fuzzer_SOURCES = \
	testsuite/unit/sample_greeting.c testsuite/unit/sample_job.c \
	%D%/host.c %D%/host.h \
	%D%/target.c %D%/target.h \
	%D%/virtual_loop.c %D%/virtual_loop.h \
	%D%/frames.c \
	%D%/gaspi.c testsuite/unit/gaspi_mirror.c $(gaspi_core_sources) \
	%D%/handshake.c \
	%D%/job.c \
	%D%/letters.c testsuite/unit/sample_steps.c \
	%D%/pmi.c \
	%D%/stream.c \
	%D%/spawn.c \
	%D%/pmix_greeting.c \
	%D%/pmix_request.c testsuite/unit/sample_request.c
%C%_fuzzer_CPPFLAGS = $(AM_CPPFLAGS) $(SODIUM_CFLAGS) $(HWLOC_CFLAGS) \
	$(PMIX_CFLAGS) $(plugin_includes)
%C%_fuzzer_CFLAGS = $(AM_CFLAGS) $(sanitizers) -fsanitize=fuzzer
%C%_fuzzer_LDADD = %D%/libfuzzed.a $(SODIUM_LIBS) $(PMIX_LIBS)
%C%_fuzzer_LINK = $(FUZZ_CC) $(%C%_fuzzer_CFLAGS) $(LDFLAGS) -o $@
