/**
 * HSA's streams, queues and signals. Include <ferry/hsa.h>.
 *
 * Streams and queues are both ferry streams: wait for one with ferry_stream_synchronize() or
 * FERRY_AUTO_SYNCHRONIZE. A signal is a number that falls by one as each piece of work that it was
 * added to completes.
 */
#ifndef FERRY_HSA_STREAM_H
#define FERRY_HSA_STREAM_H

#include <ferry/hsa_agent.h>
#include <ferry/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ferry_hsa_signal ferry_hsa_signal;

/**
 * Waits for every stream of every device that ferry has in use, non-blocking and released ones too.
 * It drains them all before it reports the first fault.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_implicit_sync(void);

/** A new stream on a dGPU; on the current one for a NULL context, or for the CPU's. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_stream(const ferry_hsa_context *context,
                                                      ferry_stream **out);

/**
 * A queue, which any number of threads may feed, so it serves for Numba's single and multi kinds.
 * HsaDriverError for the CPU; ValueError unless `size` is from 1 to "queue_max_size".
 */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_agent_create_queue(const ferry_hsa_agent *self,
                                                                  int size, ferry_stream **out);

/** A new signal. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_create_signal(int64_t initial_value,
                                                             ferry_hsa_signal **out);

/** Lowers `signal` by one when the work queued so far on `stream` completes. Does not wait. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_stream_add_signal(ferry_stream *stream,
                                                                 ferry_hsa_signal *signal);

/** A new signal that is 1 until the work queued so far completes, and then 0. Does not wait. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_stream_last_signal(ferry_stream *stream,
                                                                  ferry_hsa_signal **out);

/**
 * Makes later work on `stream` wait for all work that `signal` has been added to. The host does not
 * wait. ValueError if that work cannot bring it to 0, since a device cannot wait for a store.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_insert_barrier(ferry_stream *stream,
                                                              ferry_hsa_signal *signal);

/** Reads the value without waiting. A fault of its work is reported, and makes it -1. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_signal_load(ferry_hsa_signal *self, int64_t *out);

/** Sets the value. Work that is still pending lowers the new one. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_signal_store(ferry_hsa_signal *self, int64_t value);

/**
 * Waits until the value is not 1, for at most `timeout` seconds, which may be INFINITY. `changed`,
 * unless it is NULL, tells whether it came to that. A negative value is an HsaDriverError.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_signal_wait_until_ne_one(ferry_hsa_signal *self,
                                                                        double timeout,
                                                                        bool *changed);

#ifdef __cplusplus
}
#endif

#endif
