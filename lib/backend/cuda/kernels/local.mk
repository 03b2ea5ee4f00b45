# Choosing a launch is plain C, so it is built and tested with or without the toolkit.
library_sources += lib/backend/cuda/kernels/box.c
library_sources += lib/backend/cuda/kernels/box.h
library_sources += lib/backend/cuda/kernels/choose.c
library_sources += lib/backend/cuda/kernels/kernels.h
library_sources += lib/backend/cuda/kernels/parameters.h
library_sources += lib/backend/cuda/kernels/tiling.c
library_sources += lib/backend/cuda/kernels/tiling.h

kernel_sources = lib/backend/cuda/kernels/kernels.cu
kernel_sources += lib/backend/cuda/kernels/cast.cuh
kernel_sources += lib/backend/cuda/kernels/nest.cuh
kernel_sources += lib/backend/cuda/kernels/tile.cuh
kernel_sources += lib/backend/cuda/kernels/walk.cuh
EXTRA_DIST += $(kernel_sources)

if HAVE_CUDA
# Machine code for these, as in `make CUDA_ARCHITECTURES='89 120'`. Other GPUs compile the PTX.
CUDA_ARCHITECTURES = 80 90

nodist_lib_libinternal_la_SOURCES += lib/backend/cuda/kernels/image.c
CLEANFILES += lib/backend/cuda/kernels/image.c lib/backend/cuda/kernels/kernels.fatbin

lib/backend/cuda/kernels/kernels.fatbin: $(kernel_sources) lib/backend/cuda/kernels/parameters.h \
		lib/layout/dtype/convert.h lib/layout/dtype/scalar.h
	$(AM_V_GEN)$(MKDIR_P) lib/backend/cuda/kernels && \
	targets='-gencode arch=compute_75,code=compute_75' && \
	for sm in $(CUDA_ARCHITECTURES); do \
		targets="$$targets -gencode arch=compute_$$sm,code=sm_$$sm"; \
	done && \
	$(NVCC) -std=c++17 -fatbin --no-compress --threads 0 $$targets -I$(srcdir)/lib $(NVCCFLAGS) \
		-o $@ $(srcdir)/lib/backend/cuda/kernels/kernels.cu

lib/backend/cuda/kernels/image.c: lib/backend/cuda/kernels/kernels.fatbin
	$(AM_V_GEN){ echo '_Alignas(16) const unsigned char fy_strided_image[] = {' && \
		od -An -v -tu1 lib/backend/cuda/kernels/kernels.fatbin | sed 's/[0-9][0-9]*/&,/g' && \
		echo '};'; } >$@.new && mv $@.new $@
endif
