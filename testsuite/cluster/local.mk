check_LTLIBRARIES =
include testsuite/cluster/programs/local.mk

EXTRA_DIST += $(srcdir)/%D%/harness/* $(srcdir)/%D%/mpi/*.*

# For ./dev, which runs and counts the tests itself.
check-programs: $(check_PROGRAMS) $(check_LTLIBRARIES)
list-tests:
	@echo $(TESTS)
.PHONY: check-programs list-tests

# The plugin as another release would build it.
check_LTLIBRARIES += %D%/other_version.la
%C%_other_version_la_SOURCES = $(mpi_wireup_la_SOURCES) $(net_sources) \
	$(common_sources)
%C%_other_version_la_CPPFLAGS = $(mpi_wireup_la_CPPFLAGS) -DWIRE_VERSION=99
%C%_other_version_la_LDFLAGS = -module -avoid-version -rpath $(abs_builddir)
%C%_other_version_la_LIBADD = $(SODIUM_LIBS)
