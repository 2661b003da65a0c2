bin_PROGRAMS += src/cli/wireup

src_cli_wireup_SOURCES = \
	src/cli/command.h \
	src/cli/main.c \
	src/cli/ping.c src/cli/ping.h \
	src/cli/ping_connect.c \
	src/cli/ping_options.c \
	src/cli/ping_report.c \
	src/cli/ping_sides.c \
	src/cli/ping_traffic.c
src_cli_wireup_CPPFLAGS = $(AM_CPPFLAGS) $(FABRIC_CFLAGS) \
	-DINSPECTOR_PATH='"$(pkglibexecdir)/wireup-inspect"'
# No libfabric here: every subcommand would wait for it to load.
src_cli_wireup_LDADD = src/api/libwireup.la
