EXTRA_DIST += tests/standin/.clang-tidy
EXTRA_DIST += compat/cuda/.clang-tidy
EXTRA_DIST += tests/standin/exports.map
.PHONY: check-standin
support_sources += tests/standin/controls.h
support_sources += tests/support/standin.c
support_sources += tests/support/standin.h

if HAVE_CUDA
if BUILD_SHARED
# It is never installed: -rpath only makes libtool build a shared library. The interpreter in it is
# a private copy.
check_LTLIBRARIES += tests/standin/libcuda.la
tests_standin_libcuda_la_SOURCES =
tests_standin_libcuda_la_SOURCES += compat/cuda/capture.c
tests_standin_libcuda_la_SOURCES += compat/cuda/copy.c
tests_standin_libcuda_la_SOURCES += tests/standin/device.c
tests_standin_libcuda_la_SOURCES += tests/standin/driver.c
tests_standin_libcuda_la_SOURCES += compat/cuda/graph.c
tests_standin_libcuda_la_SOURCES += compat/cuda/graph.h
tests_standin_libcuda_la_SOURCES += compat/cuda/launch.c
tests_standin_libcuda_la_SOURCES += compat/cuda/memory.c
tests_standin_libcuda_la_SOURCES += compat/cuda/module.c
tests_standin_libcuda_la_SOURCES += compat/cuda/module.h
tests_standin_libcuda_la_SOURCES += compat/cuda/pool.c
tests_standin_libcuda_la_SOURCES += compat/cuda/regions.c
tests_standin_libcuda_la_SOURCES += compat/cuda/regions.h
tests_standin_libcuda_la_SOURCES += compat/cuda/schedule.c
tests_standin_libcuda_la_SOURCES += compat/cuda/schedule.h
tests_standin_libcuda_la_SOURCES += compat/cuda/driver.h
tests_standin_libcuda_la_SOURCES += compat/cuda/stream.c
tests_standin_libcuda_la_SOURCES += compat/cuda/symbols.c
tests_standin_libcuda_la_SOURCES += compat/cuda/unlisted.h
tests_standin_libcuda_la_LIBADD = lib/libinternal.la
tests_standin_libcuda_la_LIBTOOLFLAGS = --tag=disable-static
tests_standin_libcuda_la_LDFLAGS = -rpath /nowhere -version-info 1:0:0 \
	-Wl,--version-script=$(srcdir)/tests/standin/exports.map

standin = $(abs_builddir)/tests/standin/.libs/libcuda.so.1
tests_support_libsupport_la_CPPFLAGS += -DTEST_STANDIN='"$(standin)"'

# The whole suite, on the CUDA back end.
check-standin: tests/standin/libcuda.la
	FERRY_CUDA_DRIVER='$(standin)' FERRY_BACKEND=cuda $(MAKE) $(AM_MAKEFLAGS) check
endif
endif
