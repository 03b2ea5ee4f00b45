/** ferry: Numba's GPU host API as a C library. This header includes every topic but HSA's. */
#ifndef FERRY_H
#define FERRY_H

#include <ferry/allocator.h>
#include <ferry/array.h>
#include <ferry/array_ipc.h>
#include <ferry/copy.h>
#include <ferry/core.h>
#include <ferry/device.h>
#include <ferry/dtype.h>
#include <ferry/element.h>
#include <ferry/graph.h>
#include <ferry/interop.h>
#include <ferry/ipc.h>
#include <ferry/launch.h>
#include <ferry/linker.h>
#include <ferry/memory.h>
#include <ferry/module.h>
#include <ferry/npy.h>
#include <ferry/npz.h>
#include <ferry/numba.h>
#include <ferry/numba_checks.h>
#include <ferry/numpy.h>
#include <ferry/random.h>
#include <ferry/reduce.h>
#include <ferry/stream.h>
#include <ferry/transfer.h>
#include <ferry/ufunc.h>
#include <ferry/value.h>
#include <ferry/view.h>

#endif
