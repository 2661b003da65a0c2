# The Fortran modules. Their source is always installed, and their module files
# where configure found a compiler.
src_gaspi_libGPI2_la_SOURCES += %D%/adapters.c
nodist_src_gaspi_libGPI2_la_SOURCES = %D%/calls.c
nodist_include_HEADERS = %D%/gaspi.f90
EXTRA_DIST += %D%/calls.txt %D%/calls.awk %D%/types.f90 %D%/text.inc
CLEANFILES += %D%/calls.c %D%/gaspi.f90 $(fortran_modules)

fortran_modules = %D%/gaspi.mod %D%/gaspi_ext.mod %D%/gaspi_types.mod
write_calls = $(AWK) -f $(srcdir)/%D%/calls.awk -v text_calls=$(srcdir)/%D%/text.inc

%D%/calls.c: %D%/calls.txt %D%/calls.awk
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	$(write_calls) -v language=c $(srcdir)/%D%/calls.txt >$@.tmp && mv $@.tmp $@

%D%/gaspi.f90: %D%/calls.txt %D%/calls.awk %D%/types.f90 %D%/text.inc
	$(AM_V_GEN)$(MKDIR_P) $(@D) && { cat $(srcdir)/%D%/types.f90 && echo && \
	$(write_calls) -v language=fortran $(srcdir)/%D%/calls.txt; } >$@.tmp && mv $@.tmp $@

if HAVE_FORTRAN
fmod_DATA = $(fortran_modules)
endif

# A compiler leaves a module file alone if it would not change.
%D%/gaspi.mod: %D%/gaspi.f90
	$(AM_V_GEN)cd %D% && $(FC) $(FCFLAGS) -c gaspi.f90 && rm gaspi.o && touch *.mod
%D%/gaspi_ext.mod %D%/gaspi_types.mod: %D%/gaspi.mod ;
