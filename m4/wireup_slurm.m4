dnl Slurm loads only a plugin that was built for its own release, down to the
dnl micro number. So its programs, its public headers and its source tree, whose
dnl internal headers no distribution ships, must all be of one release.

dnl Sets slurm_programs, and slurm_prefix if there are any or one was given.
AC_DEFUN([WIREUP_SLURM_PROGRAMS], [
AC_MSG_CHECKING([for Slurm's programs])
AS_CASE([$with_slurm],
	[yes], [slurm_prefix= slurm_path=$PATH:/usr/local/sbin:/usr/sbin],
	[/*], [slurm_prefix=${with_slurm%/} slurm_path=$slurm_prefix/bin:$slurm_prefix/sbin],
	[AC_MSG_ERROR([--with-slurm takes the absolute path that Slurm was given as --prefix, not "$with_slurm"])])
slurm_programs=
for name in srun slurmd slurmctld; do
	program=$(PATH=$slurm_path; command -v $name) || continue
	slurm_programs="$slurm_programs $program"
	test -z "$slurm_prefix" || continue
	# A prefix that is a link is kept as it is, since an upgrade may move it.
	slurm_prefix=${program%/*/*}
	if test ! -d "$slurm_prefix/include/slurm"; then
		program=$(realpath "$program")
		slurm_prefix=${program%/*/*}
	fi
	# Its daemons may be off the path, where another Slurm's may be.
	slurm_path=$slurm_prefix/bin:$slurm_prefix/sbin
done
AC_MSG_RESULT([${slurm_programs:-none}])
])

dnl Sets SLURM_VERSION from the public headers, and the flags that find them.
AC_DEFUN([WIREUP_SLURM_API], [
AS_IF([test "${slurm_prefix:-/usr}" != /usr], [
	SLURM_CPPFLAGS="-isystem $slurm_prefix/include"
	for folder in "$slurm_prefix"/lib64 "$slurm_prefix"/lib "$slurm_prefix"/lib/*; do
		test -e "$folder/libslurm.so" || continue
		SLURM_LIBS="-L$folder -Wl,-rpath,$folder -lslurm"
		break
	done])
AC_MSG_CHECKING([for the release of Slurm's headers])
saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$SLURM_CPPFLAGS $CPPFLAGS"
AC_COMPUTE_INT([number], [SLURM_VERSION_NUMBER], [#include <slurm/slurm_version.h>], [number=])
CPPFLAGS=$saved_CPPFLAGS
AS_IF([test "$with_slurm" != yes && test ! -d "$slurm_prefix/include/slurm"],
	[AC_MSG_ERROR([there is no $slurm_prefix/include/slurm.
Give --with-slurm the path that Slurm was given as --prefix, and install its headers.])])
AS_IF([test -z "$number"],
	[AC_MSG_ERROR([Slurm's public headers are missing.
Install libslurm-dev (Debian) or slurm-devel (RPM), or name Slurm's own prefix: --with-slurm=PREFIX])])
SLURM_VERSION=$(printf %d.%02d.%d $((number >> 16)) $((number >> 8 & 255)) $((number & 255)))
AC_MSG_RESULT([$SLURM_VERSION])
])

AC_DEFUN([WIREUP_SLURM_CHECK_PROGRAMS], [
# Even for -V, srun reads a configuration, and would ask the DNS for one.
printf 'ClusterName=conftest\nSlurmctldHost=localhost\n' >conftest.conf
for program in $slurm_programs; do
	AC_MSG_CHECKING([for the release of $program])
	release=$(SLURM_CONF=$PWD/conftest.conf "$program" -V 2>&AS_MESSAGE_LOG_FD |
		sed -n 's/^slurm[[^ ]]* \([[0-9]]*\.[[0-9]]*\.[[0-9]]*\).*/\1/p')
	AC_MSG_RESULT([${release:-unknown}])
	AS_IF([test -z "$release"],
		[AC_MSG_ERROR(["$program -V" names no release: see config.log.
If this is not the Slurm to build for, name that one's prefix: --with-slurm=PREFIX])])
	AS_IF([test "$release" != "$SLURM_VERSION"],
		[AC_MSG_ERROR([$program is of Slurm $release, but the installed headers are of $SLURM_VERSION.
Install the headers of $release (libslurm-dev or slurm-devel), or name the right Slurm's prefix: --with-slurm=PREFIX])])
done
])

dnl Sets SLURM_SOURCE and slurm_source_version.
AC_DEFUN([WIREUP_SLURM_SOURCE], [
how_to_get_source="To get it,
  with Debian's Slurm:   --with-slurm-source=\"\$($srcdir/tools/get-slurm-source)\"
  with Slurm from RPMs:  unpack the tarball that they were built from
  otherwise:             name the folder that Slurm was built in, or unpack
                         https://download.schedmd.com/slurm/slurm-${SLURM_VERSION:-VERSION}.tar.bz2
The tree need not be configured or built."
AC_MSG_CHECKING([for the release of Slurm's source tree])
AS_CASE([$with_slurm_source], [""|yes|no],
	[AC_MSG_ERROR([--with-slurm-source=DIR must name the source tree of Slurm $SLURM_VERSION. $how_to_get_source])])
slurm_source_version=$(sed -n 's/^[[[:space:]]]*Version:[[[:space:]]]*\([[0-9]]*\.[[0-9]]*\.[[0-9]]*\).*/\1/p' \
	"$with_slurm_source/META" 2>&AS_MESSAGE_LOG_FD)
AS_IF([test -z "$slurm_source_version" || test ! -f "$with_slurm_source/src/common/eio.h"],
	[AC_MSG_ERROR([$with_slurm_source is not a source tree of Slurm: it lacks META or src/common/eio.h.
The plugin needs that of Slurm $SLURM_VERSION. $how_to_get_source])])
AC_MSG_RESULT([$slurm_source_version])
AS_IF([test "$slurm_source_version" != "${SLURM_VERSION:=$slurm_source_version}"],
	[AC_MSG_ERROR([$with_slurm_source is the source of Slurm $slurm_source_version, but $SLURM_VERSION is installed.
The plugin needs the source of exactly $SLURM_VERSION. $how_to_get_source])])
SLURM_SOURCE=$(cd "$with_slurm_source" && pwd)
AS_CASE([$SLURM_SOURCE], [*[[!A-Za-z0-9_./+~@,=-]]*],
	[AC_MSG_ERROR([make cannot use the path "$SLURM_SOURCE": move the tree to one without spaces or quotes])])
AS_VERSION_COMPARE([$SLURM_VERSION], [22.05.0],
	[AC_MSG_ERROR([wireup needs Slurm 22.05 or later, not $SLURM_VERSION])])
])

dnl The one public header that Slurm's own configure makes.
AC_DEFUN([WIREUP_SLURM_VERSION_HEADER], [
number=$(echo "$SLURM_VERSION" | $AWK -F. '{ printf "0x%02x%02x%02x", $[]1, $[]2, $[]3 }')
AS_MKDIR_P([slurm-api/slurm])
sed "s/^#undef SLURM_VERSION_NUMBER/#define SLURM_VERSION_NUMBER $number/" \
	"$SLURM_SOURCE/slurm/slurm_version.h.in" >slurm-api/slurm/slurm_version.h
SLURM_CPPFLAGS="-isystem $PWD/slurm-api"
])

dnl Sets slurmplugindir.
AC_DEFUN([WIREUP_SLURM_PLUGIN_DIR], [
AC_MSG_CHECKING([for Slurm's own plugin folder])
slurm_own_plugins=
for program in $slurm_programs; do
	slurm_own_plugins=$(ldd "$program" 2>&AS_MESSAGE_LOG_FD |
		sed -n 's|.*=> \(/.*\)/libslurmfull\.so .*|\1|p')
	break
done
AC_MSG_RESULT([${slurm_own_plugins:-unknown}])
AS_CASE([$with_slurm_plugin_dir],
	[no], [slurmplugindir='${libdir}/slurm'],
	[yes], [slurmplugindir=$slurm_own_plugins],
	[/*], [slurmplugindir=$with_slurm_plugin_dir],
	[AC_MSG_ERROR([--with-slurm-plugin-dir takes an absolute path, not "$with_slurm_plugin_dir"])])
AS_IF([test -z "$slurmplugindir"],
	[AC_MSG_ERROR([cannot tell where Slurm's plugins are.
Give --with-slurm-plugin-dir=DIR the PluginDir of "scontrol show config".])])
])

AC_DEFUN([WIREUP_SLURM], [
AC_ARG_WITH([slurm],
	[AS_HELP_STRING([--with-slurm=PREFIX],
		[where Slurm is installed @<:@where srun is on the path@:>@])
AS_HELP_STRING([--without-slurm],
		[use Slurm's source tree alone, for "make compile-for-slurm"])],
	[], [with_slurm=yes])
AC_ARG_WITH([slurm-source],
	[AS_HELP_STRING([--with-slurm-source=DIR],
		[the source tree of the installed Slurm (required)])])
AC_ARG_WITH([slurm-plugin-dir],
	[AS_HELP_STRING([--with-slurm-plugin-dir@<:@=DIR@:>@],
		[install the plugin in Slurm's own plugin folder, or in DIR @<:@LIBDIR/slurm@:>@])],
	[], [with_slurm_plugin_dir=no])
AC_ARG_WITH([slurm-programs],
	[AS_HELP_STRING([--without-slurm-programs],
		[go by Slurm's headers alone, as for a package that is made ahead of an upgrade])])

SLURM_VERSION= SLURM_CPPFLAGS= SLURM_LIBS=-lslurm slurm_programs= slurm_prefix=
AS_IF([test "$with_slurm" != no], [
	WIREUP_SLURM_PROGRAMS
	WIREUP_SLURM_API
	AS_IF([test "$with_slurm_programs" != no], [WIREUP_SLURM_CHECK_PROGRAMS])])
WIREUP_SLURM_SOURCE
AS_IF([test "$with_slurm" = no], [WIREUP_SLURM_VERSION_HEADER])
WIREUP_SLURM_PLUGIN_DIR

AC_SUBST([SLURM_PREFIX], [${slurm_prefix:-/usr}])
AC_SUBST([SLURM_VERSION])
AC_SUBST([SLURM_SOURCE])
AC_SUBST([SLURM_CPPFLAGS])
AC_SUBST([SLURM_LIBS])
AC_SUBST([slurmplugindir])
])
