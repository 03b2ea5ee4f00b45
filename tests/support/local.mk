support_sources += tests/support/harness.c
support_sources += tests/support/harness.h
support_sources += tests/support/helpers.c
support_sources += tests/support/runner.h

check_LTLIBRARIES += tests/support/libsupport.la
tests_support_libsupport_la_SOURCES = $(support_sources)
tests_support_libsupport_la_CPPFLAGS = $(AM_CPPFLAGS) -DTEST_SOURCE_DIR='"$(abs_srcdir)"'
tests_support_libsupport_la_LIBTOOLFLAGS = --tag=disable-shared
tests_support_libsupport_la_SHORTNAME = test

# What a program links unless it says otherwise.
LDADD = tests/support/libsupport.la lib/libinternal.la $(CHECK_LIBS)

TESTS = $(check_suites) $(check_scripts)
TEST_EXTENSIONS = .sh .py
SH_LOG_COMPILER = $(srcdir)/tests/support/run-script
PY_LOG_COMPILER = $(srcdir)/tests/support/run-script
AM_TESTS_ENVIRONMENT = export FERRY_SOURCE_DIR='$(abs_srcdir)' FERRY_BUILD_DIR='$(abs_builddir)' \
	CC='$(CC)' CFLAGS='$(CFLAGS)' LDFLAGS='$(LDFLAGS)' MAKE='$(MAKE)' PYTHON='$(PYTHON)' \
	NVCC='$(NVCC)' CUDA_HOME='$(CUDA_HOME)';

EXTRA_DIST += $(check_scripts)
EXTRA_DIST += tests/support/run-script
EXTRA_DIST += tests/support/summary.awk

# Automake counts programs. This adds the count of the tests inside them, even after a failure.
check: all
	@test -n '$(CHECK_LIBS)' || { echo 'Install the Check library and configure again.' >&2; exit 1; }
	@rm -f $(TEST_LOGS); $(MAKE) $(AM_MAKEFLAGS) check-am; status=$$?; \
	$(AWK) -f $(srcdir)/tests/support/summary.awk $(TEST_LOGS) && exit $$status
support_sources += tests/support/gate.c
support_sources += tests/support/gate.h
