transfer_test_sources = tests/layout/layouts.c tests/layout/layouts.h tests/transfer/places.c \
	tests/transfer/places.h

check_suites += tests/transfer/routes
tests_transfer_routes_SOURCES = $(transfer_test_sources) tests/transfer/raw.c \
	tests/transfer/routes.c

check_suites += tests/transfer/ordering
tests_transfer_ordering_SOURCES = $(transfer_test_sources) tests/transfer/ordering.c \
	tests/transfer/traffic.c

check_suites += tests/transfer/workers
tests_transfer_workers_SOURCES = tests/transfer/workers.c
tests_transfer_workers_LDFLAGS = -Wl,--wrap=pthread_create
