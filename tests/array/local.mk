array_test_support = tests/array/support.c tests/array/support.h

check_suites += tests/array/arrays
tests_array_arrays_SOURCES = $(array_test_support)
tests_array_arrays_SOURCES += tests/array/copies.c
tests_array_arrays_SOURCES += tests/array/dtypes.c
tests_array_arrays_SOURCES += tests/array/elements.c
tests_array_arrays_SOURCES += tests/array/exhaustive.c
tests_array_arrays_SOURCES += tests/array/helpers.c
tests_array_arrays_SOURCES += tests/array/making.c
tests_array_arrays_SOURCES += tests/array/mutations.c
tests_array_arrays_SOURCES += tests/array/porting.c
tests_array_arrays_SOURCES += tests/array/sharing.c
tests_array_arrays_SOURCES += tests/array/streams.c
tests_array_arrays_SOURCES += tests/array/values.c
tests_array_arrays_SOURCES += tests/array/views.c

check_suites += tests/array/chains
tests_array_chains_SOURCES = $(array_test_support)
tests_array_chains_SOURCES += tests/array/chains.c
tests_array_chains_SOURCES += tests/array/model.c
tests_array_chains_SOURCES += tests/array/model.h

check_suites += tests/array/exhaustion
tests_array_exhaustion_SOURCES = tests/array/exhaustion.c
tests_array_exhaustion_LDFLAGS = -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc

check_suites += tests/array/huge
tests_array_huge_SOURCES = $(array_test_support) tests/array/huge.c

check_scripts += tests/array/test_linspace.py
check_scripts += tests/array/test_npy.py
check_scripts += tests/array/test_npz.py
check_scripts += tests/array/test_reductions.py
check_scripts += tests/array/test_views.py
EXTRA_DIST += tests/array/binding.py
