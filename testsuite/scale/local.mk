scale_programs = %D%/simulate %D%/hub_links %D%/server_setup %D%/timed_fence
check_PROGRAMS += $(scale_programs)
EXTRA_DIST += %D%/run %D%/delayed

scale_cppflags = $(AM_CPPFLAGS) $(plugin_includes) $(SODIUM_CFLAGS) $(PMIX_CFLAGS)

%C%_simulate_SOURCES = %D%/hollow.c %D%/simulate.c \
	%D%/agenda.c %D%/agenda.h \
	%D%/trial.c %D%/trial.h \
	%D%/wires.c %D%/wires.h
%C%_simulate_CPPFLAGS = $(scale_cppflags)
%C%_simulate_LDFLAGS = \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free \
	-Wl,--wrap=blob_put,--wrap=blob_of_zeros,--wrap=blob_overwrite,--wrap=blob_drop
%C%_simulate_LDADD = libcommon.la

%C%_hub_links_CPPFLAGS = $(scale_cppflags)
%C%_hub_links_LDADD = libnet.la libcommon.la

%C%_server_setup_SOURCES = %D%/server_setup.c src/server/scratch.c
%C%_server_setup_CPPFLAGS = $(scale_cppflags)
%C%_server_setup_LDADD = libnet.la libcommon.la $(PMIX_LIBS)

%C%_timed_fence_CPPFLAGS = $(scale_cppflags)
%C%_timed_fence_LDADD = libcommon.la $(PMIX_LIBS)

scale-programs: $(scale_programs)
.PHONY: scale-programs
