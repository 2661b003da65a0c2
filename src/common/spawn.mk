common_sources += \
	%D%/spawn.c %D%/spawn.h \
	%D%/texts.c %D%/texts.h
