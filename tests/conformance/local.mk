conformance_sources = \
	tests/conformance/corpus.h \
	tests/conformance/corpus_run.c \
	tests/conformance/corpus_table.c \
	tests/conformance/device.c \
	tests/conformance/device.h \
	tests/conformance/files.c \
	tests/conformance/files.h \
	tests/conformance/form_kernel.c \
	tests/conformance/form_table.c \
	tests/conformance/forms.h \
	tests/conformance/operands.c \
	tests/conformance/operands.h \
	tests/conformance/recording.c \
	tests/conformance/recording.h

check_suites += tests/conformance/agreement
tests_conformance_agreement_SOURCES = $(conformance_sources)
tests_conformance_agreement_SOURCES += tests/conformance/agreement.c
tests_conformance_agreement_SOURCES += tests/conformance/method.c

check_PROGRAMS += tests/conformance/record
tests_conformance_record_SOURCES = $(conformance_sources) tests/conformance/record.c
tests_conformance_record_LDADD = libferry.la -lm

EXTRA_DIST += tests/conformance/README.md
EXTRA_DIST += tests/conformance/corpus
EXTRA_DIST += tests/conformance/forms
EXTRA_DIST += tests/conformance/recorded
