bin_SCRIPTS += src/sandbox/wireup-sandbox
EXTRA_DIST += src/sandbox/wireup-sandbox.in
CLEANFILES += src/sandbox/wireup-sandbox

src/sandbox/wireup-sandbox: src/sandbox/wireup-sandbox.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	sed -e 's|@prefix[@]|$(prefix)|' -e 's|@bindir[@]|$(bindir)|' \
		-e 's|@libdir[@]|$(libdir)|' \
		$(srcdir)/src/sandbox/wireup-sandbox.in >$@.tmp && \
	chmod +x $@.tmp && mv $@.tmp $@
