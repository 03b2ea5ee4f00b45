check_suites += tests/driver/driver
tests_driver_driver_SOURCES = tests/driver/common.h
tests_driver_driver_SOURCES += tests/driver/devices.c
tests_driver_driver_SOURCES += tests/driver/ipc.c
tests_driver_driver_SOURCES += tests/driver/lifetimes.c
tests_driver_driver_SOURCES += tests/driver/manager.c
tests_driver_driver_SOURCES += tests/driver/memory.c
tests_driver_driver_SOURCES += tests/driver/pools.c
tests_driver_driver_SOURCES += tests/driver/retirement.c
tests_driver_driver_SOURCES += tests/driver/streams.c

check_suites += tests/driver/concurrency
tests_driver_concurrency_SOURCES = tests/driver/common.h
tests_driver_concurrency_SOURCES += tests/driver/concurrency.c
