common_sources = \
	%D%/alloc.c %D%/alloc.h \
	%D%/assembly.c %D%/assembly.h \
	%D%/blob.c %D%/blob.h \
	%D%/collective.c %D%/collective.h \
	%D%/courier.c %D%/courier.h \
	%D%/exchange.c %D%/exchange.h \
	%D%/handshake.c %D%/handshake.h \
	%D%/insight.c %D%/insight.h \
	%D%/job.c %D%/job.h \
	%D%/layout.c %D%/layout.h \
	%D%/letter.c %D%/letter.h \
	%D%/link.c %D%/link.h \
	%D%/loop.c %D%/loop.h \
	%D%/loopback.c %D%/loopback.h \
	%D%/name.c %D%/name.h \
	%D%/network.c %D%/network.h \
	%D%/number.c %D%/number.h \
	%D%/offer.c %D%/offer.h \
	%D%/port_range.c %D%/port_range.h \
	%D%/rankset.c %D%/rankset.h \
	%D%/recvq.c %D%/recvq.h \
	%D%/sendq.c %D%/sendq.h \
	%D%/site.c %D%/site.h \
	%D%/spread.c %D%/spread.h \
	%D%/subject.c %D%/subject.h \
	%D%/tree.c %D%/tree.h \
	%D%/tuning.c %D%/tuning.h \
	%D%/wire.c %D%/wire.h

include src/common/spawn.mk

noinst_LTLIBRARIES += libcommon.la
libcommon_la_SOURCES = $(common_sources)
libcommon_la_CPPFLAGS = $(AM_CPPFLAGS) $(SODIUM_CFLAGS)
libcommon_la_LIBADD = $(SODIUM_LIBS)

include src/common/stream/local.mk
