check_suites += tests/faults/sweep
tests_faults_sweep_LDFLAGS = -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign \
	-Wl,--wrap=free,--wrap=pthread_create
tests_faults_sweep_SOURCES =
tests_faults_sweep_SOURCES += tests/faults/arrays.c
tests_faults_sweep_SOURCES += tests/faults/driver.c
tests_faults_sweep_SOURCES += tests/faults/files.c
tests_faults_sweep_SOURCES += tests/faults/graphs.c
tests_faults_sweep_SOURCES += tests/faults/hsa.c
tests_faults_sweep_SOURCES += tests/faults/inject.c
tests_faults_sweep_SOURCES += tests/faults/inject.h
tests_faults_sweep_SOURCES += tests/faults/kernels.c
tests_faults_sweep_SOURCES += tests/faults/computing.c
tests_faults_sweep_SOURCES += tests/faults/sweep.c
tests_faults_sweep_SOURCES += tests/faults/sweep.h
tests_faults_sweep_SOURCES += tests/faults/ufuncs.c

check_scripts += tests/faults/coverage.sh
