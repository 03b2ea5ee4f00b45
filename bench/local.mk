EXTRA_PROGRAMS += bench/ferry-bench
bench_ferry_bench_LDADD = libferry.la -lm
bench_ferry_bench_SOURCES = bench/bench.h
bench_ferry_bench_SOURCES += bench/buffers.c
bench_ferry_bench_SOURCES += bench/calls.c
bench_ferry_bench_SOURCES += bench/cast.c
bench_ferry_bench_SOURCES += bench/cast.h
bench_ferry_bench_SOURCES += bench/casts.c
bench_ferry_bench_SOURCES += bench/checker.c
bench_ferry_bench_SOURCES += bench/copies.c
bench_ferry_bench_SOURCES += bench/copies.h
bench_ferry_bench_SOURCES += bench/copy.c
bench_ferry_bench_SOURCES += bench/cpu_kernels.c
bench_ferry_bench_SOURCES += bench/driver.c
bench_ferry_bench_SOURCES += bench/few_threads.c
bench_ferry_bench_SOURCES += bench/files.c
bench_ferry_bench_SOURCES += bench/footprint.c
bench_ferry_bench_SOURCES += bench/graph.c
bench_ferry_bench_SOURCES += bench/host_loops.c
bench_ferry_bench_SOURCES += bench/launches.c
bench_ferry_bench_SOURCES += bench/main.c
bench_ferry_bench_SOURCES += bench/peers.c
bench_ferry_bench_SOURCES += bench/pocl.c
bench_ferry_bench_SOURCES += bench/pocl.h
bench_ferry_bench_SOURCES += bench/programs.c
bench_ferry_bench_SOURCES += bench/reduction_cases.c
bench_ferry_bench_SOURCES += bench/reductions.c
bench_ferry_bench_SOURCES += bench/reductions.h
bench_ferry_bench_SOURCES += bench/report.c
bench_ferry_bench_SOURCES += bench/sweep.c
bench_ferry_bench_SOURCES += bench/timing.c
bench_ferry_bench_SOURCES += bench/traces.c
bench_ferry_bench_SOURCES += bench/transfers.h
bench_ferry_bench_SOURCES += bench/ufuncs.c
EXTRA_DIST += bench/cpu_kernels.cl
EXTRA_DIST += bench/cpu_kernels.ferry
EXTRA_DIST += bench/cpu_kernels.py
EXTRA_DIST += bench/kernels.ferry
EXTRA_DIST += bench/kernels.py
EXTRA_DIST += bench/peers.py
EXTRA_DIST += bench/peers_casts.py
EXTRA_DIST += bench/peers_files.py
EXTRA_DIST += bench/peers_traces.py
EXTRA_DIST += bench/peers_reductions.py
EXTRA_DIST += bench/peers_ufuncs.py
EXTRA_DIST += bench/report.py
EXTRA_DIST += bench/ufuncs.ferry
EXTRA_DIST += bench/ufuncs.py
CLEANFILES += bench.json

# `make bench ROWS='upload ^sweep'` runs a subset.
.PHONY: bench
bench: bench/ferry-bench$(EXEEXT)
	@bench/ferry-bench --json bench.json --kernels $(srcdir)/bench/kernels.ferry \
		--python '$(PYTHON)' --peers $(srcdir)/bench/peers.py $(ROWS)

EXTRA_DIST += bench/small_suite.py
.PHONY: bench-exec
bench-exec: all
	@$(PYTHON) $(srcdir)/bench/small_suite.py tools/ferry
