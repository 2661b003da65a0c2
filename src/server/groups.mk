# Surviving a failure, and PMIx's groups, events, queries, job control and log.
server_core_sources += %D%/death.c %D%/death.h
wireup_server_SOURCES += \
	%D%/errands.c %D%/errands.h \
	%D%/survival.c %D%/survival.h \
	%D%/pmix/contexts.c %D%/pmix/contexts.h \
	%D%/pmix/control.c %D%/pmix/control.h \
	%D%/pmix/dialect.c %D%/pmix/dialect.h \
	%D%/pmix/events.c %D%/pmix/events.h \
	%D%/pmix/groups.c %D%/pmix/groups.h \
	%D%/pmix/log.c %D%/pmix/log.h \
	%D%/pmix/members.c %D%/pmix/members.h \
	%D%/pmix/packing.c %D%/pmix/packing.h \
	%D%/pmix/queries.c %D%/pmix/queries.h
