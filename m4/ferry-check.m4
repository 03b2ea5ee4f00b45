# FERRY_CHECK: finds the Check library, which only `make check` needs. CHECK_LIBS, if given, is
# trusted, so that a machine without pkg-config can run the tests.
AC_DEFUN([FERRY_CHECK], [
  AC_ARG_VAR([CHECK_CFLAGS], [compiler flags for Check])
  AC_ARG_VAR([CHECK_LIBS], [linker flags for Check])
  AC_ARG_VAR([PKG_CONFIG], [path to pkg-config])
  : "${PKG_CONFIG:=pkg-config}"
  AC_MSG_CHECKING([for Check])
  AS_IF([test -n "$CHECK_LIBS"], [have_check=yes],
        [$PKG_CONFIG --atleast-version=0.13 check 2>&AS_MESSAGE_LOG_FD], [
          have_check=yes
          CHECK_CFLAGS=`$PKG_CONFIG --cflags check`
          CHECK_LIBS=`$PKG_CONFIG --libs check`],
        [have_check=no])
  AC_MSG_RESULT([$have_check])
  AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])
])
