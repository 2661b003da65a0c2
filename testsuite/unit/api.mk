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
