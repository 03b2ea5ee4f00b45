/**
 * The generator states of kernels that use `numba.cuda.random`, bit for bit as Numba makes them.
 *
 * State i starts 2^64 steps after state i - 1, and the first starts `subsequence_start` such jumps
 * after the seed's own. The states are computed on the host, and uploaded as by
 * ferry_copy_to_device().
 */
#ifndef FERRY_RANDOM_H
#define FERRY_RANDOM_H

#include <ferry/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A new device array of `n` states, bound to `stream`. ValueError if `n` is negative. */
FERRY_API FERRY_CHECKED ferry_status ferry_create_xoroshiro128p_states(int64_t n, uint64_t seed,
                                                                       uint64_t subsequence_start,
                                                                       ferry_stream *stream,
                                                                       ferry_array **out);

/**
 * Seeds an array of states again. TypeError unless its dtype is "[('s0', '<u8'), ('s1', '<u8')]";
 * ValueError unless it has one axis.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_init_xoroshiro128p_states(ferry_array *states,
                                                                     uint64_t seed,
                                                                     uint64_t subsequence_start,
                                                                     ferry_stream *stream);

#ifdef __cplusplus
}
#endif

#endif
