EXTRA_DIST += tests/standin/exports.map
.PHONY: check-standin
support_sources += tests/standin/controls.h
support_sources += tests/support/standin.c
support_sources += tests/support/standin.h

if HAVE_CUDA
if HAVE_EXEC
# It is never installed: -rpath only makes libtool build a shared library.
check_LTLIBRARIES += tests/standin/libcuda.la
tests_standin_libcuda_la_SOURCES = tests/standin/standin.c
tests_standin_libcuda_la_LIBADD = compat/cuda/libdriver.la lib/libinternal.la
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
