check_PROGRAMS += %D%/envoy
%C%_envoy_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
%C%_envoy_LDADD = $(PMIX_LIBS)
