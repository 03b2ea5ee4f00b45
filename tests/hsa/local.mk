check_suites += tests/hsa/hsa
tests_hsa_hsa_SOURCES = tests/hsa/agents.c
tests_hsa_hsa_SOURCES += tests/hsa/arrays.c
tests_hsa_hsa_SOURCES += tests/hsa/common.h
tests_hsa_hsa_SOURCES += tests/hsa/launches.c
EXTRA_DIST += tests/hsa/kernels.ferry
EXTRA_DIST += tests/hsa/kernels.py
