wireup_server_SOURCES += \
	%D%/input.c %D%/input.h \
	%D%/output.c %D%/output.h \
	%D%/switchboard.c %D%/switchboard.h
wireup_server_SOURCES += \
	src/server/pmix/iof.c src/server/pmix/iof.h \
	src/server/pmix/iof_pull.c src/server/pmix/iof_push.c \
	src/server/pmix/tools.c src/server/pmix/tools.h
