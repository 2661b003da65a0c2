# One make for the whole tree: each folder's local.mk adds to the lists below.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/src -I$(top_srcdir)/include
AM_CFLAGS = -std=gnu11 -fvisibility=hidden -fstack-protector-strong \
	-Wall -Wextra -Wshadow -Wformat=2 -Wvla -Wundef -Wpointer-arith \
	-Wstrict-prototypes -Wmissing-prototypes -Wno-unused-parameter $(WERROR) \
	$(SANITIZE)

pkgconfigdir = $(libdir)/pkgconfig

bin_PROGRAMS =
bin_SCRIPTS =
pkglibexec_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
EXTRA_LIBRARIES =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
include_HEADERS =
pkgconfig_DATA =
TESTS =
EXTRA_DIST =
CLEANFILES = $(EXTRA_PROGRAMS) $(EXTRA_LIBRARIES)

include src/common/local.mk
include src/plugins/mpi/wireup/local.mk
include src/server/local.mk
include src/api/local.mk
include src/cli/local.mk
include src/inspect/local.mk
include src/sandbox/local.mk
include contrib/local.mk
include doc/local.mk
include examples/local.mk
include testsuite/unit/local.mk
include testsuite/fuzz/local.mk
include testsuite/cluster/local.mk
include testsuite/bench/local.mk

# Unit tests have sanitizers of their own, and the actor has none of our code.
unsanitized = $(TESTS) $(EXTRA_PROGRAMS) testsuite/cluster/programs/actor
$(unsanitized): SANITIZE =
