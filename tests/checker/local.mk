check_suites += tests/checker/findings
tests_checker_findings_SOURCES = tests/checker/cases.c
tests_checker_findings_SOURCES += tests/checker/cases.h
tests_checker_findings_SOURCES += tests/checker/common.h
tests_checker_findings_SOURCES += tests/checker/corpus.c
tests_checker_findings_SOURCES += tests/checker/kernels.c
tests_checker_findings_SOURCES += tests/checker/printing.c
tests_checker_findings_SOURCES += tests/checker/streams.c
tests_checker_findings_SOURCES += tests/ptx/rig.c

check_PROGRAMS += tests/checker/run_cases
tests_checker_run_cases_SOURCES = tests/checker/cases.c tests/checker/run_cases.c
tests_checker_run_cases_LDADD = libferry.la

EXTRA_DIST += tests/checker/corpus
EXTRA_DIST += tests/checker/measure.py
