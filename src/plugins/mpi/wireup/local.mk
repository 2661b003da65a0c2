# What needs nothing of Slurm's, which the unit tests build too.
net_sources = \
	%D%/net/census.c %D%/net/census.h \
	%D%/net/viewers.c %D%/net/viewers.h \
	%D%/net/dialer.c %D%/net/dialer.h \
	%D%/net/greeting.c %D%/net/greeting.h \
	%D%/net/hub.c %D%/net/hub.h \
	%D%/net/judge.c %D%/net/judge.h \
	%D%/net/listener.c %D%/net/listener.h \
	%D%/net/mesh.c %D%/net/mesh.h \
	%D%/net/ports.c %D%/net/ports.h
include src/plugins/mpi/wireup/net/letters.mk
plugin_includes = -I$(top_srcdir)/%D%
slurm_includes = -isystem $(top_srcdir)/%D%/glue/headers -isystem $(SLURM_SOURCE)

noinst_LTLIBRARIES += libnet.la
libnet_la_SOURCES = $(net_sources)
libnet_la_CPPFLAGS = $(AM_CPPFLAGS) $(plugin_includes) $(SODIUM_CFLAGS)

slurmplugin_LTLIBRARIES = mpi_wireup.la
mpi_wireup_la_SOURCES = \
	%D%/mpi_wireup.c \
	%D%/glue/headers/config.h \
	%D%/glue/hooks.h %D%/glue/release.h \
	%D%/glue/container.c %D%/glue/container.h \
	%D%/glue/hosts.c %D%/glue/hosts.h \
	%D%/glue/inspector.c %D%/glue/inspector.h \
	%D%/glue/output.c %D%/glue/output.h \
	%D%/glue/settings.c %D%/glue/settings.h \
	%D%/glue/srun.c \
	%D%/glue/step.c %D%/glue/step.h \
	%D%/glue/stepd.c \
	%D%/glue/ticket.c %D%/glue/ticket.h \
	%D%/glue/worker.c %D%/glue/worker.h \
	%D%/node/cgroup.c %D%/node/cgroup.h \
	%D%/node/channel.c %D%/node/channel.h \
	%D%/node/diversion.c %D%/node/diversion.h \
	%D%/node/inquiry.c %D%/node/inquiry.h \
	%D%/node/life.c %D%/node/life.h \
	%D%/node/node.c %D%/node/node.h \
	%D%/node/reach.c %D%/node/reach.h \
	%D%/node/server_process.c %D%/node/server_process.h \
	%D%/node/spawn.c %D%/node/spawn.h \
	%D%/node/tasks.c %D%/node/tasks.h \
	%D%/node/verdict.c %D%/node/verdict.h
mpi_wireup_la_CPPFLAGS = $(AM_CPPFLAGS) $(plugin_includes) $(SODIUM_CFLAGS) \
	$(slurm_includes) \
	-DINSPECTOR_PATH='"$(pkglibexecdir)/wireup-inspect"' \
	-DSERVER_PATH='"$(pkglibexecdir)/wireup-server"' \
	-DSERVER_PMIX_VERSION='"$(PMIX_VERSION)"'
# The process that loads the plugin supplies Slurm's symbols.
mpi_wireup_la_LDFLAGS = -module -avoid-version
mpi_wireup_la_LIBADD = libnet.la libcommon.la

include src/plugins/mpi/wireup/family/local.mk
