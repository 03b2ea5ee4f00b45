/**
 * HSA's programming model, as Numba's `roc` module had it, on NVIDIA GPUs and on the CPU.
 *
 * There is no AMD back end. Memory, arrays, streams and kernels are ferry's own objects, so these
 * calls mix freely with the rest. An operand or stream that does not belong to the context of a
 * call is an HsaContextMismatchError.
 */
#ifndef FERRY_HSA_H
#define FERRY_HSA_H

#include <ferry.h>
#include <ferry/hsa_agent.h>
#include <ferry/hsa_array.h>
#include <ferry/hsa_launch.h>
#include <ferry/hsa_memory.h>
#include <ferry/hsa_stream.h>

#endif
