check_suites += tests/layout/plans
tests_layout_plans_SOURCES = tests/layout/casts.c tests/layout/layouts.c tests/layout/layouts.h \
	tests/layout/loops.c tests/layout/numbers.c tests/layout/numbers.h tests/layout/plans.c \
	tests/layout/rows.c
