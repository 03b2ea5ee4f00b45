/* The numeric types that a cast converts between. */
#ifndef FY_SCALAR_H
#define FY_SCALAR_H

typedef enum fy_scalar {
    FY_BOOL,
    FY_INT8,
    FY_INT16,
    FY_INT32,
    FY_INT64,
    FY_UINT8,
    FY_UINT16,
    FY_UINT32,
    FY_UINT64,
    FY_FLOAT16,
    FY_BFLOAT16,
    FY_FLOAT32,
    FY_FLOAT64,
    FY_COMPLEX64,
    FY_COMPLEX128,
    FY_SCALAR_COUNT
} fy_scalar;

#endif
