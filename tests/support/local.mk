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
EXTRA_DIST += tests/support/python/sitecustomize.py
EXTRA_DIST += tests/support/run-script
EXTRA_DIST += tests/support/summary.awk

# Automake counts programs. This adds the count of the tests inside them, even after a failure.
check-TESTS:
	@rm -f $(TEST_LOGS) $(TEST_LOGS:.log=.trs) $(TEST_SUITE_LOG)
	@$(MAKE) $(AM_MAKEFLAGS) $(TEST_SUITE_LOG); status=$$?; \
	$(AWK) -f $(srcdir)/tests/support/summary.awk $(TEST_LOGS) && exit $$status

if !HAVE_CHECK
check_DATA += missing-check
missing-check:
	@echo 'The tests need the Check library: install it, and run configure again.' >&2; exit 1
endif
support_sources += tests/support/gate.c
support_sources += tests/support/gate.h
EXTRA_DIST += tests/support/assert.sh
