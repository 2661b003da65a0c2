EXTRA_PROGRAMS += %D%/gaspi_logic
if HAVE_CHECK
TESTS += %D%/gaspi_logic
endif
%C%_gaspi_logic_SOURCES = $(gaspi_core_sources) %D%/harness.c \
	%D%/gaspi_mirror.c %D%/gaspi_mirror.h \
	%D%/gaspi_ring.c %D%/gaspi_schedule.c %D%/gaspi_streams.c
%C%_gaspi_logic_CPPFLAGS = $(unit_cppflags)
%C%_gaspi_logic_CFLAGS = $(%C%_core_CFLAGS)
%C%_gaspi_logic_LDADD = $(%C%_core_LDADD)
