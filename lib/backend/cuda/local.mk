if HAVE_CUDA
library_sources += lib/backend/cuda/backend.c
library_sources += lib/backend/cuda/dense.c
library_sources += lib/backend/cuda/device.c
library_sources += lib/backend/cuda/driver.c
library_sources += lib/backend/cuda/driver.h
library_sources += lib/backend/cuda/context.c
library_sources += lib/backend/cuda/context.h
library_sources += lib/backend/cuda/graph.c
library_sources += lib/backend/cuda/graph.h
library_sources += lib/backend/cuda/host_call.c
library_sources += lib/backend/cuda/image.c
library_sources += lib/backend/cuda/image.h
library_sources += lib/backend/cuda/kernel.c
library_sources += lib/backend/cuda/launch.c
library_sources += lib/backend/cuda/link.c
library_sources += lib/backend/cuda/marker.c
library_sources += lib/backend/cuda/memory.c
library_sources += lib/backend/cuda/operations.h
library_sources += lib/backend/cuda/pool.c
library_sources += lib/backend/cuda/program.c
library_sources += lib/backend/cuda/program.h
library_sources += lib/backend/cuda/queue.c
library_sources += lib/backend/cuda/prototypes.c
library_sources += lib/backend/cuda/prototypes.h
library_sources += lib/backend/cuda/strided.c
library_sources += lib/backend/cuda/symbols.h
library_sources += lib/backend/cuda/wait.c
endif

# Device attributes go by the names in the toolkit's header.
CLEANFILES += cuda-attributes.inc
# Automake writes no rule for an object that is named as a target, so a variable hides the name.
attributes_object = lib/backend/cuda/fy-device.lo
$(attributes_object): cuda-attributes.inc
cuda-attributes.inc: config.status
	$(AM_V_GEN)echo '#include <cuda.h>' | $(CC) -E $(CUDA_CFLAGS) $(CPPFLAGS) - | \
		sed -n 's/^[[:space:]]*CU_DEVICE_ATTRIBUTE_\([A-Z0-9_]*\) *=.*/ATTRIBUTE(\1)/p' >$@.new && \
		test -s $@.new && mv $@.new $@
