# The GPU scenarios of gaspi/rank, and a driver for machines without one.
testsuite_cluster_programs_gaspi_rank_SOURCES += %D%/device.c %D%/device.h \
	%D%/scenarios.c %D%/speed.c src/gaspi/gpu/driver.c

check_LTLIBRARIES += %D%/libcuda.la
%C%_libcuda_la_SOURCES = %D%/fake_driver.c
%C%_libcuda_la_LDFLAGS = -version-info 1:0:0 -rpath $(abs_builddir)
