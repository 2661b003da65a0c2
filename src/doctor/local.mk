# It links neither libslurm nor libpmix: it must run when they have changed.
pkglibexec_PROGRAMS += wireup-doctor
wireup_doctor_SOURCES = \
	%D%/agent.c %D%/agent.h \
	%D%/binary.c %D%/binary.h \
	%D%/blocked.c %D%/blocked.h \
	%D%/checks.h \
	%D%/child.c %D%/child.h \
	%D%/cluster.c \
	%D%/config.c %D%/config.h \
	%D%/fabric.c \
	%D%/findings.c %D%/findings.h \
	%D%/host.c %D%/host.h \
	%D%/libraries.c %D%/libraries.h \
	%D%/main.c \
	%D%/node.c \
	%D%/plugin.c \
	%D%/probe.c %D%/probe.h \
	%D%/program.c \
	%D%/protocol.c %D%/protocol.h \
	%D%/roll_call.c %D%/roll_call.h \
	%D%/server.c \
	%D%/slurm.c %D%/slurm.h \
	%D%/survey.c %D%/survey.h \
	%D%/trial.c \
	src/api/error.c src/api/loader.c
wireup_doctor_CPPFLAGS = $(AM_CPPFLAGS) $(plugin_includes) $(ELF_CFLAGS) \
	$(FABRIC_CFLAGS) $(SECCOMP_CFLAGS) $(SODIUM_CFLAGS) \
	-DCOMMAND_PATH='"$(bindir)/wireup"' \
	-DDOCTOR_PATH='"$(pkglibexecdir)/wireup-doctor"' \
	-DPLUGIN_FOLDER='"$(slurmplugindir)"' \
	-DSERVER_PMIX_VERSION='"$(PMIX_VERSION)"' \
	-DSLURM_PREFIX='"$(SLURM_PREFIX)"'
wireup_doctor_LDADD = libnet.la libcommon.la $(ELF_LIBS) $(SECCOMP_LIBS) \
	-ldl -lpthread
