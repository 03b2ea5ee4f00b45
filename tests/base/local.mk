check_suites += tests/base/objects
tests_base_objects_SOURCES = tests/base/objects.c
