/* A record's name: the list of its fields, as NumPy writes it in a .npy header. */
#ifndef FY_RECORD_NAME_H
#define FY_RECORD_NAME_H

#include "layout/dtype/dtype.h"

/* Sets the names of a record that is otherwise complete. `fields` and `titles` are those that
 * fy_dtype_make_record() was given. */
FERRY_CHECKED ferry_status fy_name_record(ferry_dtype *self, const ferry_field *fields,
                                          char *const *titles);

#endif
