check_suites += tests/fuzz/parsers
tests_fuzz_parsers_SOURCES = tests/conformance/files.c
tests_fuzz_parsers_SOURCES += tests/fuzz/limits.c
tests_fuzz_parsers_SOURCES += tests/fuzz/seeds.c
tests_fuzz_parsers_SOURCES += tests/fuzz/targets.c
tests_fuzz_parsers_SOURCES += tests/fuzz/targets.h

# It needs clang, so only .ci/fuzz builds it.
EXTRA_PROGRAMS += tests/fuzz/fuzzer
tests_fuzz_fuzzer_SOURCES = tests/fuzz/fuzzer.c tests/fuzz/targets.c
tests_fuzz_fuzzer_LDADD = lib/libinternal.la
tests_fuzz_fuzzer_LDFLAGS = -fsanitize=fuzzer

EXTRA_DIST += tests/fuzz/README.md
EXTRA_DIST += tests/fuzz/seeds
