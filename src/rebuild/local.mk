# What mends, and what catches, an update of Slurm. debian/rules sets this.
IS_DEBIAN_PACKAGE =

# Under /usr and /usr/local, systemd reads it from here.
slurmddropindir = $(prefix)/lib/systemd/system/slurmd.service.d
slurmddropin_DATA = %D%/wireup.conf
bin_SCRIPTS += %D%/wireup-rebuild
pkglibexec_SCRIPTS += %D%/wireup-guard
pkgdata_DATA += %D%/configure-arguments %D%/source.tar.gz

rebuild_scripts = %D%/wireup-rebuild %D%/wireup-guard %D%/wireup.conf
EXTRA_DIST += %D%/wireup-rebuild.in %D%/wireup-guard.in %D%/wireup.conf.in
CLEANFILES += $(rebuild_scripts) %D%/configure-arguments %D%/source.tar.gz

%D%/wireup-rebuild: %D%/wireup-rebuild.in
%D%/wireup-guard: %D%/wireup-guard.in
%D%/wireup.conf: %D%/wireup.conf.in
$(rebuild_scripts): Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	sed -e 's|@pkgdatadir[@]|$(pkgdatadir)|' \
		-e 's|@pkglibexecdir[@]|$(pkglibexecdir)|g' \
		-e 's|@SLURM_PREFIX[@]|$(SLURM_PREFIX)|g' \
		-e 's|@SLURM_VERSION[@]|$(SLURM_VERSION)|' \
		-e 's|@IS_DEBIAN_PACKAGE[@]|$(IS_DEBIAN_PACKAGE)|' \
		$(srcdir)/$@.in >$@.tmp && mv $@.tmp $@

%D%/configure-arguments: config.status
	$(AM_V_GEN)$(MKDIR_P) $(@D) && eval "set -- $$(./config.status --config)" && \
	printf '%s\n' "$$@" >$@

# With one time for all files, make finds nothing in it out of date.
%D%/source.tar.gz: $(DISTFILES)
	$(AM_V_GEN)$(MAKE) $(AM_MAKEFLAGS) --silent distdir distdir=%D%/wireup
	$(AM_V_at)tar -C %D% --sort=name --owner=0 --group=0 --numeric-owner \
		--mtime=$(abs_srcdir)/configure.ac -czf $@.tmp wireup && \
	rm -rf %D%/wireup && mv $@.tmp $@

dist_man_MANS += doc/wireup-rebuild.8
doc/wireup-rebuild.8: $(srcdir)/doc/rebuild.md $(man_tools)
	$(AM_V_GEN)source=$(srcdir)/doc/rebuild.md header= \
	summary='build the wireup plugin again for a new release of Slurm' \
	see_also='`wireup`(1), `slurmd`(8)'; \
	$(make_man)
