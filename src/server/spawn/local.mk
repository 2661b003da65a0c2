server_core_sources += %D%/spawner.c %D%/spawner.h src/server/pmi/errands.c
wireup_server_SOURCES += \
	%D%/heritage.c %D%/heritage.h \
	%D%/pmix_front.c %D%/pmix_front.h
