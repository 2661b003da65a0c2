# What builds and starts a GASPI program.
include_HEADERS += include/GASPI.h include/GASPI_Ext.h include/GASPI_GPU.h \
	include/GASPI_Threads.h include/GASPI_types.h include/PGASPI.h
dist_bin_SCRIPTS += src/gaspi/run/gaspi_run
pkgconfig_DATA += src/gaspi/run/GPI2.pc
EXTRA_DIST += src/gaspi/run/GPI2.pc.in
CLEANFILES += src/gaspi/run/GPI2.pc

src/gaspi/run/GPI2.pc: src/gaspi/run/GPI2.pc.in Makefile
	$(AM_V_GEN)$(MKDIR_P) src/gaspi/run && \
	sed -e 's|@libdir[@]|$(libdir)|' -e 's|@includedir[@]|$(includedir)|' \
		-e 's|@fmoddir[@]|$(fmoddir)|' $(srcdir)/src/gaspi/run/GPI2.pc.in >$@
