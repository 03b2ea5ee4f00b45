AC_PREREQ([2.69])

# The version is written once, in the public header.
m4_define([ferry_version], m4_esyscmd_s([
  sed -n 's/^.define FERRY_VERSION_[A-Z]* //p' include/ferry/core.h | paste -s -d . -]))

AC_INIT([ferry], ferry_version)
AC_CONFIG_SRCDIR([include/ferry.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects no-define tar-ustar -Wall -Wno-override -Wno-portability])
AM_SILENT_RULES([yes])

# Autoconf's cache does not know that the version comes from that header.
AC_SUBST([CONFIGURE_DEPENDENCIES], ['$(top_srcdir)/include/ferry/core.h'])
AUTOCONF="$AUTOCONF --force"

# Libtool splits such a folder into words, so `make install` would fail after the whole build.
for ferry_folder in prefix exec_prefix bindir libdir includedir datarootdir datadir docdir mandir; do
  eval "ferry_value=\$$ferry_folder"
  AS_CASE([$ferry_value], [*[[[:space:]]]*],
    [AC_MSG_ERROR([cannot install into a folder with a space in its name: $ferry_folder=$ferry_value])])
done

AC_PROG_CC
AC_PROG_AWK
AM_PROG_AR
LT_INIT([pic-only])
AM_CONDITIONAL([BUILD_SHARED], [test "$enable_shared" = yes])

AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([shm_open], [rt])
LIBS="$LIBS -lm -pthread"

FERRY_WARNINGS
FERRY_CUDA
FERRY_CHECK

AC_ARG_VAR([PYTHON], [the Python that runs the exporter's and the interoperability tests])
: "${PYTHON:=python3}"
FERRY_EXEC

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_MSG_NOTICE([back ends: $ferry_backends])
AS_IF([test "$have_exec" = no], [AC_MSG_NOTICE([`ferry exec' is left out: $exec_problem])])
AS_IF([test "$have_check" = no], [AC_MSG_NOTICE([Check was not found: `make check' needs it])])
