if HAVE_EXEC
check_suites += tests/exec/driver
tests_exec_driver_SOURCES = tests/exec/driver.c
tests_exec_driver_LDADD = compat/cuda/exec/libcuda.la $(LDADD)
endif

check_scripts += tests/exec/command.sh
check_scripts += tests/exec/numba_cuda.sh
check_scripts += tests/exec/test_python.py
EXTRA_DIST += tests/exec/numba_fixtures.py
EXTRA_DIST += tests/exec/numba_tests
EXTRA_DIST += tests/exec/on_the_cpu.py

# All of numba-cuda's own tests. Some fail; docs/exec.md says why.
.PHONY: check-numba-cuda
check-numba-cuda: all
	PYTHON='$(PYTHON)' $(srcdir)/tests/exec/numba_tests tools/ferry cudapy cudadrv doc_examples
