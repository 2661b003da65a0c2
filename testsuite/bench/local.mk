bench_programs = testsuite/bench/exchange_pmix testsuite/bench/exchange_pmi2

check_PROGRAMS += $(bench_programs)
EXTRA_DIST += testsuite/bench/run testsuite/bench/report.awk

bench_payload = testsuite/bench/payload.c testsuite/bench/payload.h

testsuite_bench_exchange_pmix_SOURCES = testsuite/bench/exchange_pmix.c $(bench_payload)
testsuite_bench_exchange_pmix_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
testsuite_bench_exchange_pmix_LDADD = $(PMIX_LIBS)

testsuite_bench_exchange_pmi2_SOURCES = testsuite/bench/exchange_pmi2.c $(bench_payload)
testsuite_bench_exchange_pmi2_LDADD = -lpmi2

bench-programs: $(bench_programs)
.PHONY: bench-programs
