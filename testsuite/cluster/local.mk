include testsuite/cluster/programs/local.mk

EXTRA_DIST += testsuite/cluster/harness testsuite/cluster/mpi

# For ./dev, which runs and counts the tests itself.
check-programs: $(check_PROGRAMS)
list-tests:
	@echo $(TESTS)
.PHONY: check-programs list-tests
