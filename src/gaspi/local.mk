lib_LTLIBRARIES += src/gaspi/libGPI2.la
EXTRA_DIST += src/gaspi/libGPI2.map

src_gaspi_libGPI2_la_SOURCES = \
	src/gaspi/host.c \
	src/gaspi/profiling.h \
	src/gaspi/text.c \
	src/gaspi/threads.c
src_gaspi_libGPI2_la_CPPFLAGS = $(AM_CPPFLAGS) $(FABRIC_CFLAGS)
src_gaspi_libGPI2_la_LIBADD = src/api/libwireup.la -lpthread
src_gaspi_libGPI2_la_LDFLAGS = -version-info 1:0:0 \
	-Wl,--version-script=$(srcdir)/src/gaspi/libGPI2.map
EXTRA_src_gaspi_libGPI2_la_DEPENDENCIES = src/gaspi/libGPI2.map
