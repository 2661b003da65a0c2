check_PROGRAMS += %D%/sire
%C%_sire_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
%C%_sire_LDADD = $(PMIX_LIBS)
