# Choosing a launch is plain C, so it is built and tested with or without the toolkit.
library_sources += lib/backend/cuda/kernels/box.c
library_sources += lib/backend/cuda/kernels/box.h
library_sources += lib/backend/cuda/kernels/choose.c
library_sources += lib/backend/cuda/kernels/kernels.h
library_sources += lib/backend/cuda/kernels/parameters.h
library_sources += lib/backend/cuda/kernels/tiling.c
library_sources += lib/backend/cuda/kernels/tiling.h

kernel_sources = lib/backend/cuda/kernels/strided.cu
kernel_sources += lib/backend/cuda/kernels/convert.cuh
kernel_sources += lib/backend/cuda/kernels/dense_cast.cuh
kernel_sources += lib/backend/cuda/kernels/items.cuh
kernel_sources += lib/backend/cuda/kernels/nest.cuh
kernel_sources += lib/backend/cuda/kernels/stage.cuh
kernel_sources += lib/backend/cuda/kernels/tile.cuh
kernel_sources += lib/backend/cuda/kernels/walk.cuh
kernel_sources += lib/backend/cuda/kernels/walked_cast.cuh
EXTRA_DIST += $(kernel_sources)

cuda_images += lib/backend/cuda/kernels/strided.image.c
lib/backend/cuda/kernels/strided.fatbin: $(kernel_sources) lib/backend/cuda/kernels/parameters.h \
	lib/layout/dtype/convert.h lib/layout/dtype/scalar.h
