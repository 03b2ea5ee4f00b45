/* Finding the context of a call. These also start the back end: see fy_driver_enter(). */
#ifndef FY_RESOLVE_H
#define FY_RESOLVE_H

#include "driver/context/open.h"
#include "driver/order/work.h"

/* A new reference to `context`, which is checked, or to the current one if that is NULL. */
FERRY_CHECKED ferry_status fy_context_resolve(ferry_context *context, ferry_context **out);

/* The same for a call with both: a NULL context is the stream's, if there is a stream. */
FERRY_CHECKED ferry_status fy_context_resolve_with(ferry_context *context, ferry_stream *stream,
                                                   ferry_context **out);

/* fy_work_begin() for a call that has only a stream. The caller releases `*context`, even after a
 * failure. */
FERRY_CHECKED ferry_status fy_stream_begin(ferry_stream *stream, ferry_context **context,
                                           fy_work *work);

/* The same for work that ferry can record, though other code cannot capture it. */
FERRY_CHECKED ferry_status fy_stream_begin_recordable(ferry_stream *stream, ferry_context **context,
                                                      fy_work *work);

#endif
