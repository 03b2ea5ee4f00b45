ACLOCAL_AMFLAGS = -I m4
AM_MAKEFLAGS = --no-print-directory

# Some goals start a make of their own, and two of those would build the library at the same time.
$(if $(and $(filter 0,$(MAKELEVEL)),$(word 2,$(MAKECMDGOALS))),.NOTPARALLEL):

AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir)/include -I$(srcdir)/lib -I$(srcdir) \
	$(CUDA_CFLAGS) $(CHECK_CFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNING_CFLAGS)

# Each folder's local.mk adds its files to these lists.
library_sources =
support_sources =
check_suites =
check_scripts =
include_HEADERS = include/ferry.h
pkginclude_HEADERS =
bin_PROGRAMS =
bin_SCRIPTS =
noinst_PROGRAMS =
EXTRA_PROGRAMS =
check_PROGRAMS = $(check_suites)
check_LTLIBRARIES =
check_DATA =
dist_doc_DATA =
BUILT_SOURCES =
CLEANFILES = $(EXTRA_PROGRAMS)
EXTRA_DIST = bootstrap mypy.ini ruff.toml lib/libferry.map

# The library is compiled once, into an archive. The tests link that, and so reach its internals.
noinst_LTLIBRARIES = lib/libinternal.la
lib_libinternal_la_SOURCES = $(library_sources)
nodist_lib_libinternal_la_SOURCES =
# Its thread-local variables are its own, so a function finds them all with one call.
lib_libinternal_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -ftls-model=local-dynamic
lib_libinternal_la_SHORTNAME = fy
if BUILD_SHARED
# The static library takes the same position-independent objects.
lib_libinternal_la_LIBTOOLFLAGS = --tag=disable-static
endif

# Its threads and thread-local destructors outlive a dlclose, so it is never unloaded.
# Its calls of its own exports are direct.
lib_LTLIBRARIES = libferry.la
libferry_la_SOURCES =
libferry_la_LIBADD = lib/libinternal.la
libferry_la_LDFLAGS = -version-info 2:2:1 -Wl,--version-script=$(srcdir)/lib/libferry.map \
	-Wl,-z,nodelete -Wl,-Bsymbolic-functions
EXTRA_libferry_la_DEPENDENCIES = lib/libferry.map

include lib/base/local.mk
include lib/layout/local.mk
include lib/ptx/local.mk
include lib/observer/local.mk
include lib/backend/local.mk
include lib/backend/cpu/local.mk
include lib/backend/cuda/kernels/images.mk
include lib/backend/cuda/local.mk
include lib/backend/cuda/kernels/local.mk
include lib/backend/cuda/reduce/local.mk
include lib/driver/local.mk
include lib/array/local.mk
include compat/numba/local.mk
include compat/hsa/local.mk
include compat/dlpack/local.mk
include compat/cuda/local.mk
include tools/local.mk
include tools/compare/local.mk
include tools/export/local.mk
include examples/local.mk
include bench/local.mk
include docs/local.mk
include packaging/local.mk
include tests/support/local.mk
# The fault sweep takes longest, so it starts first.
include tests/faults/local.mk
include tests/base/local.mk
include tests/layout/local.mk
include tests/driver/local.mk
include tests/transfer/local.mk
include tests/array/local.mk
include tests/files/local.mk
include tests/kernels/local.mk
include tests/reduce/local.mk
include tests/cuda/local.mk
include tests/standin/local.mk
include tests/launch/local.mk
include tests/graph/local.mk
include tests/numba/local.mk
include tests/ufunc/local.mk
include tests/ptx/local.mk
include tests/checker/local.mk
include tests/conformance/local.mk
include tests/fuzz/local.mk
include tests/hsa/local.mk
include tests/interop/local.mk
include tests/exec/local.mk
include tests/tools/local.mk
include tests/compare/local.mk
include tests/examples/local.mk
include tests/package/local.mk
include tests/released/local.mk
