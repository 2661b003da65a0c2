EXTRA_DIST += %D%/run %D%/measure %D%/report.awk

# "run" builds the client itself, for each library. This keeps it compiling.
check_PROGRAMS += %D%/bare %D%/client
%C%_bare_SOURCES = %D%/bare.c %D%/timing.h
%C%_client_SOURCES = %D%/client.c %D%/timing.h
%C%_client_LDADD = $(gaspi_libraries)
