EXTRA_DIST += compat/cuda/.clang-tidy
EXTRA_DIST += compat/cuda/exec/exports.map

# The front of nvJitLink. It is loaded into programs of every kind, so it is never sanitized.
front_sources = compat/cuda/image.c
front_sources += compat/cuda/exec/front.c
front_sources += compat/cuda/exec/front.h
front_sources += compat/cuda/exec/intercept.c
EXTRA_DIST += $(front_sources)

# Only `ferry exec` puts this folder on the path. Automake installs what has "exec" in its name with
# the programs.
cudaexecdir = $(pkglibdir)/cuda

if HAVE_EXEC
# What `ferry exec` and the tests' stand-in share. Each links a private copy of the PTX machine.
noinst_LTLIBRARIES += compat/cuda/libdriver.la
compat_cuda_libdriver_la_LIBTOOLFLAGS = --tag=disable-static
compat_cuda_libdriver_la_SOURCES =
compat_cuda_libdriver_la_SOURCES += compat/cuda/capture.c
compat_cuda_libdriver_la_SOURCES += compat/cuda/context.c
compat_cuda_libdriver_la_SOURCES += compat/cuda/copy.c
compat_cuda_libdriver_la_SOURCES += compat/cuda/device.c
compat_cuda_libdriver_la_SOURCES += compat/cuda/driver.c
compat_cuda_libdriver_la_SOURCES += compat/cuda/driver.h
compat_cuda_libdriver_la_SOURCES += compat/cuda/event.c
compat_cuda_libdriver_la_SOURCES += compat/cuda/faults.c
compat_cuda_libdriver_la_SOURCES += compat/cuda/faults.h
compat_cuda_libdriver_la_SOURCES += compat/cuda/function.c
compat_cuda_libdriver_la_SOURCES += compat/cuda/graph.c
compat_cuda_libdriver_la_SOURCES += compat/cuda/graph.h
compat_cuda_libdriver_la_SOURCES += compat/cuda/history.c
compat_cuda_libdriver_la_SOURCES += compat/cuda/history.h
compat_cuda_libdriver_la_SOURCES += compat/cuda/image.c
compat_cuda_libdriver_la_SOURCES += compat/cuda/image.h
compat_cuda_libdriver_la_SOURCES += compat/cuda/ipc.c
compat_cuda_libdriver_la_SOURCES += compat/cuda/launch.c
compat_cuda_libdriver_la_SOURCES += compat/cuda/library.c
compat_cuda_libdriver_la_SOURCES += compat/cuda/link.c
compat_cuda_libdriver_la_SOURCES += compat/cuda/memory.c
compat_cuda_libdriver_la_SOURCES += compat/cuda/module.c
compat_cuda_libdriver_la_SOURCES += compat/cuda/module.h
compat_cuda_libdriver_la_SOURCES += compat/cuda/pool.c
compat_cuda_libdriver_la_SOURCES += compat/cuda/regions.c
compat_cuda_libdriver_la_SOURCES += compat/cuda/regions.h
compat_cuda_libdriver_la_SOURCES += compat/cuda/schedule.c
compat_cuda_libdriver_la_SOURCES += compat/cuda/schedule.h
compat_cuda_libdriver_la_SOURCES += compat/cuda/stream.c
compat_cuda_libdriver_la_SOURCES += compat/cuda/symbols.c
compat_cuda_libdriver_la_SOURCES += compat/cuda/unlisted.h

cudaexec_LTLIBRARIES = compat/cuda/exec/libcuda.la
compat_cuda_exec_libcuda_la_SOURCES = compat/cuda/exec/flavour.c
compat_cuda_exec_libcuda_la_SOURCES += compat/cuda/exec/unsupported.c
compat_cuda_exec_libcuda_la_SOURCES += compat/cuda/exec/unsupported.h
compat_cuda_exec_libcuda_la_LIBADD = compat/cuda/libdriver.la lib/libinternal.la
compat_cuda_exec_libcuda_la_LIBTOOLFLAGS = --tag=disable-static
compat_cuda_exec_libcuda_la_LDFLAGS = -version-info 1:0:0 -Wl,-z,nodelete -Wl,-Bsymbolic-functions \
	-Wl,--version-script=$(srcdir)/compat/cuda/exec/exports.map

cudaexec_DATA = compat/cuda/exec/.libs/libferry-front.so
CLEANFILES += $(cudaexec_DATA)
compat/cuda/exec/.libs/libferry-front.so: $(front_sources) compat/cuda/image.h compat/numba/span.h
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(CC) -D_GNU_SOURCE -I$(srcdir) $(CPPFLAGS) $(AM_CFLAGS) \
	    $(filter-out -fsanitize% --coverage,$(CFLAGS) $(LDFLAGS)) -O2 -fPIC -fvisibility=hidden \
	    -shared -o $@ $(filter %.c,$^) $(filter -ldl,$(LIBS))

# The names of the errors and of the entry points are those in the toolkit's header.
CLEANFILES += cuda-results.inc cuda-entries.inc
driver_objects = compat/cuda/libdriver_la-device.lo compat/cuda/libdriver_la-driver.lo \
	compat/cuda/exec/compat_cuda_exec_libcuda_la-unsupported.lo
$(driver_objects): cuda-attributes.inc cuda-results.inc cuda-entries.inc
cuda_header = echo '\#include <cuda.h>' | $(CC) -E -P $(CUDA_CFLAGS) $(CPPFLAGS) - | tr '\n' ' '
cuda-results.inc: config.status
	$(AM_V_GEN)$(cuda_header) | grep -oE 'CUDA_(SUCCESS|ERROR_[A-Z0-9_]+) *=' | \
	    sed -E 's/([^ =]*).*/RESULT(\1)/' >$@.new && test -s $@.new && mv $@.new $@
cuda-entries.inc: config.status
	$(AM_V_GEN)$(cuda_header) | grep -oE 'CUresult +cu[A-Za-z0-9_]+ *\(' | \
	    sed -E 's/CUresult +([A-Za-z0-9]+)([a-z0-9_]*).*/ENTRY(\1, \2)/' | sort -u >$@.new && \
	    test -s $@.new && mv $@.new $@
endif
