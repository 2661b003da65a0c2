if HAVE_CHECK
check_PROGRAMS += testsuite/unit/api_logic
TESTS += testsuite/unit/api_logic
endif
testsuite_unit_api_logic_SOURCES = testsuite/unit/api_logic.c \
	src/api/address.c src/api/arbiter.c src/api/card.c src/api/error.c \
	src/api/events.c src/api/handshake.c
testsuite_unit_api_logic_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS) \
	$(FABRIC_CFLAGS) $(SODIUM_CFLAGS) \
	-fsanitize=address,undefined -fno-sanitize-recover=all
testsuite_unit_api_logic_LDADD = $(CHECK_LIBS) $(SODIUM_LIBS)

# Apart from the rest, because it replaces the pipeline's stages.
EXTRA_PROGRAMS += testsuite/unit/gpu_pipeline
if HAVE_CHECK
TESTS += testsuite/unit/gpu_pipeline
endif
testsuite_unit_gpu_pipeline_SOURCES = testsuite/unit/gpu_pipeline.c \
	testsuite/unit/harness.c src/gaspi/gpu/pipeline.c
testsuite_unit_gpu_pipeline_CPPFLAGS = $(unit_cppflags) -DPIECE_SIZE=16UL
testsuite_unit_gpu_pipeline_CFLAGS = $(testsuite_unit_core_CFLAGS)
testsuite_unit_gpu_pipeline_LDADD = $(testsuite_unit_core_LDADD)
