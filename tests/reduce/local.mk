check_suites += tests/reduce/reductions
tests_reduce_reductions_SOURCES = $(array_test_support)
tests_reduce_reductions_SOURCES += tests/reduce/calls.c
tests_reduce_reductions_SOURCES += tests/reduce/cases.c
tests_reduce_reductions_SOURCES += tests/reduce/cases.h
tests_reduce_reductions_SOURCES += tests/reduce/graphs.c
tests_reduce_reductions_SOURCES += tests/reduce/huge.c
tests_reduce_reductions_SOURCES += tests/reduce/layouts.c
tests_reduce_reductions_SOURCES += tests/reduce/values.c
if HAVE_CUDA
tests_reduce_reductions_SOURCES += tests/reduce/interpreted.c
endif
