bench_programs = %D%/referee %D%/exchange_pmix %D%/exchange_pmi %D%/connects \
	%D%/floor %D%/spawns

bench_programs += %D%/forwards
check_PROGRAMS += $(bench_programs)
EXTRA_DIST += %D%/run %D%/measure %D%/probe %D%/options.bash %D%/launchers.bash \
	%D%/rows.txt %D%/samples.awk %D%/report.awk %D%/plot.gp %D%/first_barrier.c

bench_exchange = %D%/exchange.c %D%/exchange.h %D%/payload.c %D%/payload.h

%C%_referee_SOURCES = %D%/referee.c %D%/board.h

%C%_exchange_pmix_SOURCES = %D%/exchange_pmix.c $(bench_exchange)
%C%_exchange_pmix_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
%C%_exchange_pmix_LDADD = $(PMIX_LIBS)

%C%_exchange_pmi_SOURCES = %D%/exchange_pmi.c $(bench_exchange)

%C%_floor_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
%C%_floor_LDADD = $(PMIX_LIBS)

%C%_spawns_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
%C%_spawns_LDADD = $(PMIX_LIBS)

%C%_connects_CPPFLAGS = $(AM_CPPFLAGS) $(FABRIC_CFLAGS) $(PMIX_CFLAGS)
%C%_connects_LDFLAGS = -no-install
%C%_connects_LDADD = src/api/libwireup.la $(FABRIC_LIBS) $(PMIX_LIBS)

bench-programs: $(bench_programs)
.PHONY: bench-programs
%C%_floor_SOURCES = %D%/floor.c %D%/floor.h %D%/floor_pmi.c
