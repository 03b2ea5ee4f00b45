/* Reading single elements on the host, at any alignment. */
#ifndef FY_VALUE_H
#define FY_VALUE_H

#include <ferry/value.h>

#include "layout/dtype/dtype.h"

/* The value of a number, or the count of a time's units. */
ferry_value fy_value_load(const ferry_dtype *dtype, const void *item);

/* The parts of any value that is a number. */
void fy_value_parts(ferry_value value, double *real, double *imaginary);

/* The characters of a string, without its padding. */
size_t fy_string_length(const ferry_dtype *dtype, const char *item);
uint32_t fy_string_character(const ferry_dtype *dtype, const char *item, size_t index);

/* NumPy's "not a time". */
#define FY_NAT INT64_MIN

#endif
