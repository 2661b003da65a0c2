# One make for the whole tree: each folder's local.mk adds to the lists below.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/src -I$(top_srcdir)/include \
	$(SLURM_CPPFLAGS)
AM_CFLAGS = -std=gnu11 -fvisibility=hidden -fstack-protector-strong \
	-Wall -Wextra -Wshadow -Wformat=2 -Wvla -Wundef -Wpointer-arith \
	-Wstrict-prototypes -Wmissing-prototypes -Wno-unused-parameter $(WERROR) \
	$(SANITIZE)

pkgconfigdir = $(libdir)/pkgconfig

bin_PROGRAMS =
bin_SCRIPTS =
dist_bin_SCRIPTS =
pkglibexec_PROGRAMS =
pkglibexec_SCRIPTS =
pkgdata_DATA =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
EXTRA_LIBRARIES =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
include_HEADERS =
pkgconfig_DATA =
TESTS =
EXTRA_DIST = .ci .clang-format .clang-tidy .shellcheckrc dev tools \
	src/sandbox/.shellcheckrc testsuite/cluster/.shellcheckrc testsuite/slow \
	examples/hello_mpi.c $(srcdir)/*.md $(srcdir)/doc/*.md $(srcdir)/doc/*.svg \
	$(srcdir)/testsuite/cluster/*.ba[st][hs] $(srcdir)/testsuite/cluster/gaspi-users/*.*
EXTRA_DIST += wireup.spec debian/build-packages debian/changelog debian/control \
	debian/copyright debian/rules debian/source/format $(srcdir)/debian/*.install \
	$(srcdir)/debian/*.symbols $(srcdir)/debian/*.lintian-overrides
CLEANFILES = $(EXTRA_PROGRAMS) $(EXTRA_LIBRARIES)

include src/common/local.mk
include src/plugins/mpi/wireup/local.mk
include src/server/local.mk
include src/api/local.mk
include src/gaspi/local.mk
include src/gaspi/run/local.mk
include src/gaspi/fortran/local.mk
include src/cli/local.mk
include src/inspect/local.mk
include src/sandbox/local.mk
include contrib/local.mk
include doc/local.mk
include src/rebuild/local.mk
include examples/local.mk
include testsuite/scale/local.mk
include testsuite/unit/local.mk
include testsuite/fuzz/local.mk
include testsuite/cluster/local.mk
include testsuite/bench/local.mk
include testsuite/bench/gaspi/local.mk

# Unit tests have sanitizers of their own, and the actor has none of our code.
unsanitized = $(TESTS) $(EXTRA_PROGRAMS) testsuite/cluster/programs/actor
$(unsanitized): SANITIZE =

# Each program that loads the plugin has only some of the symbols that it names.
# This comes after a distribution's "-z now".
$(slurmplugin_LTLIBRARIES): LIBS += -Wl,-z,lazy

# All that includes a header of Slurm's. It needs no libslurm, so it works after
# "configure --without-slurm".
compile-for-slurm: mpi_wireup.la $(wireup_inspect_OBJECTS)
.PHONY: compile-for-slurm

# The manual keeps its folders, so that its links hold.
install-data-local: install-manual
install-manual:
	$(MKDIR_P) "$(DESTDIR)$(docdir)/doc"
	$(INSTALL_DATA) $(srcdir)/*.md "$(DESTDIR)$(docdir)"
	$(INSTALL_DATA) $(srcdir)/doc/*.md $(srcdir)/doc/*.svg "$(DESTDIR)$(docdir)/doc"

uninstall-local: uninstall-manual
uninstall-manual:
	for page in $$(cd $(srcdir) && echo *.md doc/*.md doc/*.svg); do rm -f "$(DESTDIR)$(docdir)/$$page"; done
.PHONY: install-manual uninstall-manual

AM_DISTCHECK_CONFIGURE_FLAGS = --with-slurm=$(SLURM_PREFIX) \
	--with-slurm-source=$(SLURM_SOURCE)
