AC_PREREQ([2.69])
AC_INIT([wireup], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

# Unlike install(1), it renames each finished file into place, so a step that
# starts during "make install" never meets a missing or half-written one.
INSTALL="$am_aux_dir/install-sh -c"

AC_PROG_CC
WIREUP_SLURM
AM_PROG_AR
LT_INIT([disable-static])

PKG_CHECK_MODULES([SODIUM], [libsodium])
PKG_CHECK_MODULES([PMIX], [pmix >= 4.2])
AC_SUBST([PMIX_VERSION], [$($PKG_CONFIG --modversion pmix)])
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.0])
PKG_CHECK_MODULES([JSON], [json-c])
PKG_CHECK_MODULES([ELF], [libelf])
PKG_CHECK_MODULES([SECCOMP], [libseccomp])
PKG_CHECK_MODULES([FABRIC], [libfabric >= 1.17])
AC_CHECK_HEADER([uthash.h], [], [AC_MSG_ERROR([uthash's headers are missing])])

AC_ARG_VAR([FC], [the Fortran compiler for the GASPI modules])
AC_ARG_VAR([FCFLAGS], [its flags])
AC_CHECK_PROGS([FC], [gfortran])
AM_CONDITIONAL([HAVE_FORTRAN], [test -n "$FC"])
# pkg-config leaves out -I/usr/include, and gfortran does not look there.
AS_IF([test "$prefix" = /usr], [fmoddir='${libdir}/GPI2'], [fmoddir='${includedir}'])
AC_SUBST([fmoddir])

PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

AC_ARG_ENABLE([werror],
	[AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_VAR([SANITIZE], [flags that compile and link the product with a sanitizer])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
