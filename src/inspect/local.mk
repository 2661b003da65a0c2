pkglibexec_PROGRAMS += wireup-inspect
wireup_inspect_SOURCES = \
	%D%/ask.c %D%/ask.h \
	%D%/choice.c %D%/choice.h \
	%D%/feed.c \
	%D%/inspect.h \
	%D%/invite.c \
	%D%/main.c \
	%D%/show.c %D%/show.h \
	%D%/snapshot.c %D%/snapshot.h \
	%D%/status.c \
	%D%/tail.c \
	%D%/text.c \
	%D%/trace.c \
	%D%/viewer.c %D%/viewer.h
wireup_inspect_CPPFLAGS = $(AM_CPPFLAGS) $(plugin_includes) $(slurm_includes) \
	$(SODIUM_CFLAGS) $(JSON_CFLAGS)
wireup_inspect_LDADD = libnet.la libcommon.la $(JSON_LIBS) $(SLURM_LIBS)
