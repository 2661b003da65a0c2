sandbox_parts = \
	%D%/cgroups.bash %D%/files.bash %D%/front.bash %D%/hosts.bash \
	%D%/keeper.bash %D%/network.bash %D%/options.bash %D%/slurm.bash

bin_SCRIPTS += %D%/wireup-sandbox
EXTRA_DIST += %D%/wireup-sandbox.in $(sandbox_parts)
CLEANFILES += %D%/wireup-sandbox

%D%/wireup-sandbox: %D%/wireup-sandbox.in $(sandbox_parts) Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	(cd $(srcdir)/%D% && \
	$(AWK) '/^source / { while ((getline line <$$2) > 0) print line; next } 1' \
		wireup-sandbox.in) | \
	sed -e 's|@prefix[@]|$(prefix)|' -e 's|@bindir[@]|$(bindir)|' \
		-e 's|@slurmplugindir[@]|$(slurmplugindir)|' >$@.tmp && \
	chmod +x $@.tmp && mv $@.tmp $@
