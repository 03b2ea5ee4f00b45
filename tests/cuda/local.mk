if HAVE_CUDA
check_suites += tests/cuda/cuda
tests_cuda_cuda_SOURCES = tests/cuda/contexts.c
tests_cuda_cuda_SOURCES += tests/cuda/loading.c
tests_cuda_cuda_SOURCES += tests/cuda/strictness.c
endif

check_scripts += tests/cuda/search.sh
