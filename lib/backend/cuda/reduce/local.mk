# Choosing the launches is plain C, so it is built with or without the toolkit.
library_sources += lib/backend/cuda/reduce/arrange.c
library_sources += lib/backend/cuda/reduce/arrange.h
library_sources += lib/backend/cuda/reduce/launches.c
library_sources += lib/backend/cuda/reduce/launches.h
library_sources += lib/backend/cuda/reduce/parameters.h
if HAVE_CUDA
library_sources += lib/backend/cuda/reduce/operation.c
endif

reduce_sources = lib/backend/cuda/reduce/reduce.cu
reduce_sources += lib/backend/cuda/reduce/block.cuh
reduce_sources += lib/backend/cuda/reduce/load.cuh
EXTRA_DIST += $(reduce_sources)

cuda_images += lib/backend/cuda/reduce/reduce.image.c
lib/backend/cuda/reduce/reduce.fatbin: ampere_source = 75
lib/backend/cuda/reduce/reduce.fatbin: $(reduce_sources) lib/backend/cuda/reduce/parameters.h \
	lib/layout/dtype/convert.h lib/layout/dtype/scalar.h lib/layout/reduce/element.h \
	lib/layout/reduce/partial.h lib/layout/reduce/recipe.h lib/layout/reduce/result.h
