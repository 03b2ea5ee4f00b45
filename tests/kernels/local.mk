check_suites += tests/kernels/strided
tests_kernels_strided_SOURCES = tests/kernels/cases.c
tests_kernels_strided_SOURCES += tests/kernels/cases.h
tests_kernels_strided_SOURCES += tests/kernels/choice.c
tests_kernels_strided_SOURCES += tests/kernels/layouts.c
tests_kernels_strided_SOURCES += tests/kernels/values.c
tests_kernels_strided_SOURCES += tests/layout/numbers.c
if HAVE_CUDA
tests_kernels_strided_SOURCES += tests/kernels/interpreted.c
endif
check_scripts += tests/kernels/architectures.sh
