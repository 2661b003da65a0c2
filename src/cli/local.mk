bin_PROGRAMS += src/cli/wireup
src_cli_wireup_SOURCES = src/cli/command.h src/cli/main.c
src_cli_wireup_CPPFLAGS = $(AM_CPPFLAGS) -DPROGRAM_FOLDER='"$(pkglibexecdir)"'

pkglibexec_PROGRAMS += wireup-ping
wireup_ping_SOURCES = \
	src/cli/ping.c src/cli/ping.h \
	src/cli/ping_connect.c \
	src/cli/ping_options.c \
	src/cli/ping_report.c \
	src/cli/ping_sides.c \
	src/cli/ping_traffic.c
wireup_ping_CPPFLAGS = $(AM_CPPFLAGS) $(FABRIC_CFLAGS)
# No libfabric here: libwireup loads it.
wireup_ping_LDADD = src/api/libwireup.la

include src/doctor/local.mk
