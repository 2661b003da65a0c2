# The manual. Each man page is made from one of its pages, and the tarball has
# them made, so only a clone needs lowdown.
LOWDOWN = lowdown

dist_man_MANS = %D%/wireup.1 %D%/wireup-sandbox.1 %D%/libwireup.3 \
	%D%/wireup-settings.5 %D%/wireup-gaspi.7
EXTRA_DIST += %D%/man.awk
MAINTAINERCLEANFILES = $(dist_man_MANS)

man_tools = $(srcdir)/%D%/man.awk $(srcdir)/%D%/local.mk $(srcdir)/configure.ac

# Code becomes bold, as a terminal has no other font for it, and keeps its
# ASCII hyphens, unbroken, so that it can be searched for and copied.
make_man = $(MKDIR_P) $(@D) && page=$(@F) && \
	$(AWK) -v name="$${page%.*} - $$summary" -v see_also="$$see_also" \
		-v header="$$header" -f $(srcdir)/%D%/man.awk $$source >$@.md && \
	$(LOWDOWN) -s -Tman --out-no-smarty --nroff-nolinks \
		--parse-no-intraemph --parse-no-super \
		-M title="$$(echo $${page%.*} | tr a-z A-Z)" -M section=$$(echo $$page | cut -d . -f 2) \
		-M date=$$(date -u -r $$source +%F) -M source="$(PACKAGE_STRING)" \
		-M volume="wireup's manual" -o $@.roff $@.md && \
	sed -E -e 's/\\f(C|\(C[RBI]|\[C[RBI]*\])/\\fB/g' \
		-e '/^\./!s/\\?-/\\-/g' -e '/^\.TH /a .nr HY 0\n.nh\n.ad l\n.ds AD l' \
		$@.roff >$@.tmp && \
	rm $@.md $@.roff && mv $@.tmp $@

%D%/wireup.1: $(srcdir)/%D%/command.md $(man_tools)
	$(AM_V_GEN)source=$(srcdir)/%D%/command.md header= \
	summary='check a Slurm site, its fabric and its running MPI steps' \
	see_also='`srun`(1), `wireup-sandbox`(1), `libwireup`(3), `wireup-settings`(5), `wireup-rebuild`(8)'; \
	$(make_man)

%D%/wireup-sandbox.1: $(srcdir)/%D%/sandbox.md $(man_tools)
	$(AM_V_GEN)source=$(srcdir)/%D%/sandbox.md header= \
	summary='boot a throwaway Slurm cluster on one machine' \
	see_also='`srun`(1), `wireup`(1), `slurm.conf`(5), `wireup-settings`(5)'; \
	$(make_man)

%D%/wireup-settings.5: $(srcdir)/%D%/settings.md $(man_tools)
	$(AM_V_GEN)source=$(srcdir)/%D%/settings.md header= \
	summary='keys and variables that steer the wireup MPI plugin of Slurm' \
	see_also='`srun`(1), `wireup`(1), `mpi.conf`(5), `slurm.conf`(5)'; \
	$(make_man)

%D%/libwireup.3: $(srcdir)/%D%/libwireup.md $(srcdir)/include/wireup.h $(man_tools)
	$(AM_V_GEN)source=$(srcdir)/%D%/libwireup.md header=$(srcdir)/include/wireup.h \
	summary='connect the ranks of a step through libfabric' \
	see_also='`srun`(1), `wireup`(1), `wireup-settings`(5), `fabric`(7)'; \
	$(make_man)

%D%/wireup-gaspi.7: $(srcdir)/%D%/gaspi.md $(man_tools)
	$(AM_V_GEN)source=$(srcdir)/%D%/gaspi.md header= \
	summary='build and run GASPI programs, with srun or gaspi_run' \
	see_also='`srun`(1), `libwireup`(3), `wireup-settings`(5), `fabric`(7)'; \
	$(make_man)

list_functions = sed -n 's/^[a-z].*[ *]\(wireup_[a-z_]*\)(.*/\1/p' $(srcdir)/include/wireup.h

install-data-local: install-man-aliases
install-man-aliases:
	$(MKDIR_P) "$(DESTDIR)$(man3dir)" "$(DESTDIR)$(man1dir)"
	ln -sf ../man7/wireup-gaspi.7 "$(DESTDIR)$(man1dir)/gaspi_run.1"
	for name in $$($(list_functions)); do \
		ln -sf libwireup.3 "$(DESTDIR)$(man3dir)/$$name.3" || exit; \
	done

uninstall-local: uninstall-man-aliases
uninstall-man-aliases:
	rm -f "$(DESTDIR)$(man1dir)/gaspi_run.1"
	for name in $$($(list_functions)); do rm -f "$(DESTDIR)$(man3dir)/$$name.3"; done

.PHONY: install-man-aliases uninstall-man-aliases
