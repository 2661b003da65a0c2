include_HEADERS += include/wireup.h
lib_LTLIBRARIES += src/api/libwireup.la
pkgconfig_DATA += src/api/wireup.pc
EXTRA_DIST += src/api/libwireup.map src/api/wireup.pc.in doc/libwireup.md
CLEANFILES += src/api/wireup.pc

src_api_libwireup_la_SOURCES = \
	src/api/address.c src/api/address.h \
	src/api/arbiter.c src/api/arbiter.h \
	src/api/call.c src/api/call.h \
	src/api/card.c src/api/card.h \
	src/api/clock.h \
	src/api/collective.c \
	src/api/connect.c \
	src/api/deck.c src/api/deck.h \
	src/api/error.c src/api/error.h \
	src/api/events.c src/api/events.h \
	src/api/fabric.c src/api/fabric.h \
	src/api/handle.c src/api/handle.h \
	src/api/handshake.c src/api/handshake.h \
	src/api/kills.c src/api/kills.h \
	src/api/lifecycle.c \
	src/api/listener.c src/api/listener.h \
	src/api/loader.c src/api/loader.h \
	src/api/lookups.c src/api/lookups.h \
	src/api/notices.c src/api/notices.h \
	src/api/peers.c src/api/peers.h \
	src/api/provider.c src/api/provider.h \
	src/api/step.c src/api/step.h \
	src/api/watch.c src/api/watch.h
src_api_libwireup_la_CPPFLAGS = $(AM_CPPFLAGS) $(FABRIC_CFLAGS) \
	$(PMIX_CFLAGS) $(SODIUM_CFLAGS)
# No libfabric here: loader.c loads it when it is needed.
src_api_libwireup_la_LIBADD = $(PMIX_LIBS) $(SODIUM_LIBS) -ldl -lpthread
src_api_libwireup_la_LDFLAGS = -version-info 3:0:2 \
	-Wl,--version-script=$(srcdir)/src/api/libwireup.map
EXTRA_src_api_libwireup_la_DEPENDENCIES = src/api/libwireup.map

src/api/wireup.pc: src/api/wireup.pc.in Makefile
	$(AM_V_GEN)$(MKDIR_P) src/api && \
	sed -e 's|@libdir[@]|$(libdir)|' -e 's|@includedir[@]|$(includedir)|' \
		-e 's|@VERSION[@]|$(VERSION)|' $(srcdir)/src/api/wireup.pc.in >$@
