#include <ferry/launch.h>

#include "array/array.h"

ferry_arg ferry_arg_array(const ferry_array *array)
{
    /* Borrowed host memory has no object. The array stands in, for the launch to refuse. */
    if (!fy_object_is(array, &fy_array_class) || !array->storage.memory)
        return ferry_arg_memory((const void *)array, 0);
    size_t offset = fy_axes_are_empty(fy_array_axes(array)) ? 0 : (size_t)array->storage.offset;
    return (ferry_arg){.tag = FERRY_MEMORY_ARG, .size = offset, .as.memory = array->storage.memory};
}
