/** ferry: Numba's GPU host API as a C library. This header includes every topic but HSA's. */
#ifndef FERRY_H
#define FERRY_H

#include <ferry/core.h>

#endif
