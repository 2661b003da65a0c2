examplesdir = $(docdir)/examples
dist_examples_DATA = examples/halo.c examples/ring.c

# Built, so that they keep compiling without a warning.
noinst_PROGRAMS += examples/ring
examples_ring_SOURCES = examples/ring.c
examples_ring_CPPFLAGS = $(AM_CPPFLAGS) $(FABRIC_CFLAGS)
examples_ring_LDADD = src/api/libwireup.la

noinst_PROGRAMS += examples/halo
examples_halo_LDADD = $(gaspi_libraries)
