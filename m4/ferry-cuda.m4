# FERRY_CUDA: finds the CUDA Toolkit, and offers --with-cuda[=DIR]. Sets NVCC, CUDA_HOME,
# CUDA_CFLAGS and CUDA_ARCHITECTURES, the conditional HAVE_CUDA and the macro FY_HAVE_CUDA. Nothing
# of it is linked.
AC_DEFUN([FERRY_CUDA], [
  AC_ARG_WITH([cuda],
    [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@],
      [require the CUDA Toolkit, under DIR if given @<:@default: use it if found@:>@])],
    [], [with_cuda=auto])
  AC_ARG_VAR([NVCC], [the CUDA compiler])
  AC_ARG_VAR([NVCCFLAGS], [extra flags for the CUDA compiler])
  AC_ARG_VAR([CUDA_ARCHITECTURES], [the GPUs that get machine code, such as '89 120'])

  have_cuda=no
  cuda_problem="configured with --without-cuda"
  AS_IF([test "$with_cuda" != no], [
    AS_CASE([$with_cuda],
      [yes|auto], [cuda_path=${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin:/opt/cuda/bin],
      [cuda_path=$with_cuda/bin])
    AC_PATH_PROG([NVCC], [nvcc], [], [$cuda_path])
    AS_IF([test -n "$NVCC"], [_FERRY_CUDA_HEADER], [cuda_problem="nvcc was not found"])
  ])

  AS_IF([test "$have_cuda" = yes], [
    ferry_backends="cuda (toolkit in $CUDA_HOME) and cpu"
    AC_DEFINE([FY_HAVE_CUDA], [1], [Define to 1 to build the CUDA back end.])
    _FERRY_CUDA_ARCHITECTURES
  ], [
    AS_CASE([$with_cuda], [no|auto], [], [AC_MSG_ERROR([no usable CUDA Toolkit: $cuda_problem])])
    ferry_backends="cpu alone ($cuda_problem)"
    NVCC= CUDA_HOME= CUDA_CFLAGS=
  ])
  AC_SUBST([CUDA_HOME])
  AC_SUBST([CUDA_CFLAGS])
  AM_CONDITIONAL([HAVE_CUDA], [test "$have_cuda" = yes])
])

# Looks for cuda.h beside nvcc. A distribution's toolkit has it on the default path instead.
AC_DEFUN([_FERRY_CUDA_HEADER], [
  cuda_nvcc=`command -v "$NVCC"`
  cuda_nvcc=`readlink -f "$cuda_nvcc"`
  CUDA_HOME=${cuda_nvcc%/bin/*}
  CUDA_CFLAGS=
  for cuda_include in "$CUDA_HOME/include" "$CUDA_HOME"/targets/*/include; do
    AS_IF([test "$cuda_include" != /usr/include && test -f "$cuda_include/cuda.h"],
          [CUDA_CFLAGS="-isystem $cuda_include"; break])
  done

  AC_MSG_CHECKING([for cuda.h of CUDA 12 or later])
  cuda_saved_CPPFLAGS=$CPPFLAGS
  CPPFLAGS="$CPPFLAGS $CUDA_CFLAGS"
  AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#include <cuda.h>
typedef char recent_enough[CUDA_VERSION >= 12000 ? 1 : -1];]])],
    [have_cuda=yes], [cuda_problem="$NVCC has no cuda.h of CUDA 12 or later"])
  CPPFLAGS=$cuda_saved_CPPFLAGS
  AC_MSG_RESULT([$have_cuda])
])

# FERRY_EXEC: sets the conditional HAVE_EXEC, for the driver of `ferry exec`. That needs cuda.h and
# no compiler, so with no toolkit the header that pip installs beside numba-cuda serves.
AC_DEFUN([FERRY_EXEC], [
  have_exec=$have_cuda
  exec_problem="there is no cuda.h of CUDA 12 or later, in a toolkit or among $PYTHON's packages"
  AS_IF([test "$with_cuda" = no], [exec_problem=$cuda_problem], [test "$have_cuda" = no], [
    for exec_include in `"$PYTHON" -c 'import nvidia; print(*nvidia.__path__)' 2>/dev/null`; do
      for exec_include in "$exec_include"/*/include; do
        AS_IF([grep -Eqs '^.define CUDA_VERSION (1@<:@2-9@:>@|2@<:@0-9@:>@)@<:@0-9@:>@{3}' "$exec_include/cuda.h"],
              [have_exec=yes CUDA_CFLAGS="-isystem $exec_include"])
      done
    done
  ])
  AC_CHECK_FUNC([dlvsym], [], [have_exec=no exec_problem="it needs the GNU C library"])
  AS_IF([test "$enable_shared" != yes], [have_exec=no exec_problem="it is a shared library"])
  AM_CONDITIONAL([HAVE_EXEC], [test "$have_exec" = yes])
])

# Turing, Ampere (whose code Ada runs too), Hopper and both Blackwells, as far as nvcc knows them.
AC_DEFUN([_FERRY_CUDA_ARCHITECTURES], [
  AC_MSG_CHECKING([which GPUs get machine code])
  AS_IF([test "${CUDA_ARCHITECTURES+set}" != set], [
    CUDA_ARCHITECTURES=`$NVCC --list-gpu-code | sed -En 's/^sm_(75|80|90|100|120)$/\1/p' | xargs`
  ])
  AC_MSG_RESULT([${CUDA_ARCHITECTURES:-none}])
  rm -f cuda-architectures # the choice that make remembers
])
