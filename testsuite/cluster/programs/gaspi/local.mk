# The program of gaspi*.bats.
check_PROGRAMS += %D%/rank
%C%_rank_SOURCES = %D%/rank.c %D%/rank.h %D%/checks.c %D%/collectives.c \
	%D%/life.c %D%/losses.c %D%/messages.c %D%/transfers.c
%C%_rank_LDFLAGS = -no-install
%C%_rank_LDADD = $(gaspi_libraries) -ldl -lpthread

include testsuite/cluster/programs/gpu/local.mk
