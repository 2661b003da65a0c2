# The programs of libwireup*.bats.
fabric_rank_sources = testsuite/cluster/programs/fabric_rank.c \
	testsuite/cluster/programs/fabric_rank.h
fabric_test_cppflags = $(AM_CPPFLAGS) $(FABRIC_CFLAGS) $(SODIUM_CFLAGS)
EXTRA_DIST += testsuite/cluster/programs/fabric_mpi.c \
	testsuite/cluster/programs/shmem_ring.c

check_PROGRAMS += testsuite/cluster/programs/fabric_setup
testsuite_cluster_programs_fabric_setup_SOURCES = $(fabric_rank_sources) \
	testsuite/cluster/programs/fabric_setup.c
testsuite_cluster_programs_fabric_setup_CPPFLAGS = $(fabric_test_cppflags)
testsuite_cluster_programs_fabric_setup_LDFLAGS = -no-install
testsuite_cluster_programs_fabric_setup_LDADD = src/api/libwireup.la -ldl

check_PROGRAMS += testsuite/cluster/programs/fabric_connect
testsuite_cluster_programs_fabric_connect_SOURCES = $(fabric_rank_sources) \
	testsuite/cluster/programs/fabric_connect.c
testsuite_cluster_programs_fabric_connect_CPPFLAGS = $(fabric_test_cppflags)
testsuite_cluster_programs_fabric_connect_LDFLAGS = -no-install
testsuite_cluster_programs_fabric_connect_LDADD = src/api/libwireup.la

check_PROGRAMS += testsuite/cluster/programs/fabric_events
testsuite_cluster_programs_fabric_events_SOURCES = $(fabric_rank_sources) \
	testsuite/cluster/programs/fabric_events.c
testsuite_cluster_programs_fabric_events_CPPFLAGS = $(fabric_test_cppflags)
testsuite_cluster_programs_fabric_events_LDFLAGS = -no-install
testsuite_cluster_programs_fabric_events_LDADD = src/api/libwireup.la

check_PROGRAMS += testsuite/cluster/programs/fabric_connectionless
testsuite_cluster_programs_fabric_connectionless_SOURCES = \
	$(fabric_rank_sources) \
	testsuite/cluster/programs/fabric_connectionless.c
testsuite_cluster_programs_fabric_connectionless_CPPFLAGS = \
	$(fabric_test_cppflags)
testsuite_cluster_programs_fabric_connectionless_LDFLAGS = -no-install
testsuite_cluster_programs_fabric_connectionless_LDADD = src/api/libwireup.la

check_PROGRAMS += testsuite/cluster/programs/fabric_stranger
testsuite_cluster_programs_fabric_stranger_SOURCES = $(fabric_rank_sources) \
	testsuite/cluster/programs/fabric_stranger.c \
	src/api/handshake.c src/api/error.c
testsuite_cluster_programs_fabric_stranger_CPPFLAGS = $(fabric_test_cppflags)
testsuite_cluster_programs_fabric_stranger_LDFLAGS = -no-install
testsuite_cluster_programs_fabric_stranger_LDADD = src/api/libwireup.la \
	$(FABRIC_LIBS) $(SODIUM_LIBS)
