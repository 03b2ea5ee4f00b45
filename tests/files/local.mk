check_suites += tests/files/files
tests_files_files_SOURCES = $(array_test_support)
tests_files_files_SOURCES += tests/files/loading.c
tests_files_files_SOURCES += tests/files/npy.c
tests_files_files_SOURCES += tests/files/npz.c
tests_files_files_SOURCES += tests/files/saving.c
tests_files_files_SOURCES += tests/files/support.c
tests_files_files_SOURCES += tests/files/support.h

check_scripts += tests/files/bootstrap.sh
check_scripts += tests/files/musl.sh
