/* The verdict on one pair of launches, and the report of a difference. */
#ifndef TOOLS_COMPARE_JUDGE_H
#define TOOLS_COMPARE_JUDGE_H

#include "tools/compare/arguments.h"

/* Runs the launches that are waiting, unless they differ already. `number` counts from 1. One of
 * the two may be missing, because its program has ended. */
verdict judge_launches(session *self, const launch both[SIDES], int64_t number);

#endif
