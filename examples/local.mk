examplesdir = $(docdir)/examples
dist_examples_DATA = examples/ring.c

# Built, so that it keeps compiling without a warning.
noinst_PROGRAMS += examples/ring
examples_ring_SOURCES = examples/ring.c
examples_ring_CPPFLAGS = $(AM_CPPFLAGS) $(FABRIC_CFLAGS)
examples_ring_LDADD = src/api/libwireup.la
