common_sources += \
	%D%/ends.h \
	%D%/lines.c %D%/lines.h \
	%D%/sink.c %D%/sink.h \
	%D%/sources.c %D%/sources.h \
	%D%/spout.c %D%/spout.h \
	%D%/stream.c %D%/stream.h
