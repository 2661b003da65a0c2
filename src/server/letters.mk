# The server's side of what the steps of a job share.
server_core_sources += \
	%D%/gather.c %D%/gather.h \
	%D%/names.c %D%/names.h \
	%D%/post.c %D%/post.h \
	%D%/steps.c %D%/steps.h
wireup_server_SOURCES += \
	%D%/pmix/entrants.c %D%/pmix/entrants.h \
	%D%/pmix/foreign.c %D%/pmix/foreign.h \
	%D%/pmix/joint.c %D%/pmix/joint.h \
	%D%/pmix/publishing.c %D%/pmix/publishing.h
