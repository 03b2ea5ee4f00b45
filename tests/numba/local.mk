
check_suites += tests/numba/kernels
tests_numba_kernels_LDFLAGS = -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc
tests_numba_kernels_SOURCES = tests/numba/fixtures.c
tests_numba_kernels_SOURCES += tests/numba/fixtures.h
tests_numba_kernels_SOURCES += tests/numba/allocations.c
tests_numba_kernels_SOURCES += tests/numba/arguments.c
tests_numba_kernels_SOURCES += tests/numba/captured.c
tests_numba_kernels_SOURCES += tests/numba/exceptions.c
tests_numba_kernels_SOURCES += tests/numba/features.c
tests_numba_kernels_SOURCES += tests/numba/host_arrays.c
tests_numba_kernels_SOURCES += tests/numba/large_exports.c
tests_numba_kernels_SOURCES += tests/numba/loading.c
tests_numba_kernels_SOURCES += tests/numba/mlir.c
tests_numba_kernels_SOURCES += tests/numba/parsers.c

check_scripts += tests/numba/cubin.sh
check_scripts += tests/numba/run.sh
check_scripts += tests/numba/test_compilers.py
check_scripts += tests/numba/test_complete.py
check_scripts += tests/numba/test_export.py
check_scripts += tests/numba/test_harmless.py
check_scripts += tests/numba/test_header.py
check_scripts += tests/numba/test_scripts.py
check_scripts += tests/numba/test_true.py
EXTRA_DIST += tests/numba/conftest.py
EXTRA_DIST += tests/numba/exporting.py
EXTRA_DIST += tests/numba/exports
EXTRA_DIST += tests/numba/recorded

check_scripts += tests/parity.sh
EXTRA_DIST += tests/parity.txt
