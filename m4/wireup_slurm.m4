dnl Finds Slurm's source tree, whose internal headers no distribution ships.
AC_DEFUN([WIREUP_SLURM], [
AC_ARG_WITH([slurm-source],
	[AS_HELP_STRING([--with-slurm-source=DIR],
		[the source tree of the installed Slurm (required)])])
AS_IF([test ! -f "$with_slurm_source/src/common/eio.h"],
	[AC_MSG_ERROR([--with-slurm-source=DIR must name the source tree of the installed Slurm.
On Debian, "apt-get source slurm-wlm" unpacks it.])])
AC_SUBST([SLURM_SOURCE], [$(cd "$with_slurm_source" && pwd)])
AC_CHECK_HEADER([slurm/slurm_version.h], [],
	[AC_MSG_ERROR([Slurm's public headers are missing (libslurm-dev on Debian)])])
])
