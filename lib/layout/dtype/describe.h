/* One element as text. */
#ifndef FY_DESCRIBE_H
#define FY_DESCRIBE_H

#include "layout/dtype/dtype.h"

/* Adds the element much as Python would show it: 1.5, (1.0+2.0j), b'ab', (3, [1, 2]). */
void fy_describe_item(fy_text *text, const ferry_dtype *dtype, const char *item);

#endif
