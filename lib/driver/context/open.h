/* Opening and closing contexts. A device has at most one,
 * which is listed while anything holds it. */
#ifndef FY_OPEN_H
#define FY_OPEN_H

#include "driver/platform/context.h"

extern const fy_class fy_context_class;

/* A new reference to the device's context, which ferry now holds too. */
FERRY_CHECKED ferry_status fy_context_open(int id, ferry_context **out);

/* A new reference to the device's context, or NULL if it has none. With `let_go`, ferry gives up
 * its own hold. */
ferry_context *fy_context_find(int id, bool let_go);

#endif
