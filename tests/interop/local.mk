check_suites += tests/interop/protocols
tests_interop_protocols_SOURCES = tests/interop/array_interface.c
tests_interop_protocols_SOURCES += tests/interop/dlpack.c

check_scripts += tests/interop/cublas.sh
check_scripts += tests/interop/test_cupy.py
check_scripts += tests/interop/test_numba.py
check_scripts += tests/interop/test_numpy.py
check_scripts += tests/interop/test_torch.py
EXTRA_DIST += tests/interop/binding.py
EXTRA_DIST += tests/interop/cublas.c
