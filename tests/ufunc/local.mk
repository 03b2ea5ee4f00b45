check_suites += tests/ufunc/ufuncs
tests_ufunc_ufuncs_SOURCES = tests/ufunc/calls.c
tests_ufunc_ufuncs_SOURCES += tests/ufunc/loading.c
tests_ufunc_ufuncs_SOURCES += tests/ufunc/pieces.c
tests_ufunc_ufuncs_SOURCES += tests/ufunc/streams.c
tests_ufunc_ufuncs_SOURCES += tests/ufunc/support.c
tests_ufunc_ufuncs_SOURCES += tests/ufunc/support.h

check_scripts += tests/ufunc/test_exports.py
check_scripts += tests/ufunc/test_numpy.py
EXTRA_DIST += tests/ufunc/functions.ferry
EXTRA_DIST += tests/ufunc/functions.py
