check_PROGRAMS += tests/compare/forms
tests_compare_forms_SOURCES = tests/compare/forms.c
tests_compare_forms_LDADD = libferry.la
check_PROGRAMS += tests/compare/port
tests_compare_port_SOURCES = tests/compare/port.c
tests_compare_port_LDADD = libferry.la

check_scripts += tests/compare/commands.sh
check_scripts += tests/compare/forms.sh
check_scripts += tests/compare/launches.sh
check_scripts += tests/compare/python.sh
check_scripts += tests/compare/python_mlir.sh
EXTRA_DIST += tests/compare/common.sh
EXTRA_DIST += tests/compare/original.ferry
EXTRA_DIST += tests/compare/original.py
