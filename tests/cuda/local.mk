if HAVE_CUDA
check_suites += tests/cuda/cuda
tests_cuda_cuda_SOURCES = tests/cuda/contexts.c
tests_cuda_cuda_SOURCES += tests/cuda/capture.c
tests_cuda_cuda_SOURCES += tests/cuda/loading.c
tests_cuda_cuda_SOURCES += tests/cuda/strictness.c
endif

check_scripts += tests/cuda/search.sh

# The suites that use the GPU, under compute-sanitizer. Many tests provoke the driver's errors.
MEMCHECK = compute-sanitizer --error-exitcode 1 --report-api-errors no --require-cuda-init no
.PHONY: check-memcheck
check-memcheck:
	suites=$$(printf '%s\n' $(check_suites) | grep -Ev '/(base|checker|exec|faults|fuzz|layout|ptx)/' | xargs); \
	FERRY_TEST_REQUIRE=gpu FERRY_TEST_MEMCHECK=1 \
		$(MAKE) $(AM_MAKEFLAGS) check TESTS="$$suites" LOG_COMPILER='$(MEMCHECK)'
