lib_LTLIBRARIES += src/gaspi/libGPI2.la
# Unless it is named, the linker takes an older libwireup from the prefix.
gaspi_libraries = src/gaspi/libGPI2.la src/api/libwireup.la
EXTRA_DIST += src/gaspi/libGPI2.map

# What needs neither a launcher nor a fabric, for the unit tests.
gaspi_core_sources = \
	src/gaspi/arena.c src/gaspi/arena.h \
	src/gaspi/bell.c src/gaspi/bell.h \
	src/gaspi/engine.c src/gaspi/engine.h \
	src/gaspi/inbox.c \
	src/gaspi/letter.c src/gaspi/letter.h \
	src/gaspi/op.c src/gaspi/op.h \
	src/gaspi/outbox.c \
	src/gaspi/peer.c src/gaspi/peer.h \
	src/gaspi/ring.c src/gaspi/ring.h \
	src/gaspi/schedule.c src/gaspi/schedule.h \
	src/gaspi/segment.c src/gaspi/segment.h \
	src/gaspi/view.c src/gaspi/view.h \
	src/gaspi/record.h

src_gaspi_libGPI2_la_SOURCES = $(gaspi_core_sources) \
	src/gaspi/allreduce.c \
	src/gaspi/atomic.c \
	src/gaspi/await.c \
	src/gaspi/collective.c src/gaspi/collective.h \
	src/gaspi/config.c \
	src/gaspi/far.c src/gaspi/far.h \
	src/gaspi/group.c src/gaspi/group.h \
	src/gaspi/health.c src/gaspi/health.h \
	src/gaspi/hello.c src/gaspi/hello.h \
	src/gaspi/host.c \
	src/gaspi/launcher.c src/gaspi/launcher.h \
	src/gaspi/lifecycle.c \
	src/gaspi/near.c src/gaspi/near.h \
	src/gaspi/notification.c \
	src/gaspi/parcel.c src/gaspi/parcel.h \
	src/gaspi/passive.c src/gaspi/passive.h \
	src/gaspi/patience.c src/gaspi/patience.h \
	src/gaspi/process.c \
	src/gaspi/progress.c src/gaspi/progress.h \
	src/gaspi/provider.c src/gaspi/provider.h \
	src/gaspi/question.c src/gaspi/question.h \
	src/gaspi/queue.c src/gaspi/queue.h \
	src/gaspi/rma.c src/gaspi/rma.h \
	src/gaspi/segment_calls.c src/gaspi/segment_calls.h \
	src/gaspi/statistics.c src/gaspi/statistics.h \
	src/gaspi/text.c \
	src/gaspi/threads.c \
	src/gaspi/transfer.c \
	src/gaspi/profiling.h \
	src/common/alloc.c
src_gaspi_libGPI2_la_CPPFLAGS = $(AM_CPPFLAGS) $(FABRIC_CFLAGS)
src_gaspi_libGPI2_la_LIBADD = src/api/libwireup.la -lpthread
# It stays loaded, for its handler of exit.
src_gaspi_libGPI2_la_LDFLAGS = -version-info 1:0:0 -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/src/gaspi/libGPI2.map
EXTRA_src_gaspi_libGPI2_la_DEPENDENCIES = src/gaspi/libGPI2.map

include src/gaspi/gpu/local.mk
