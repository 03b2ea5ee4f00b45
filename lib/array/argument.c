#include <ferry/array.h>
#include <ferry/launch.h>

ferry_arg ferry_arg_array(const ferry_array *array)
{
    const ferry_memory *memory = ferry_array_memory(array);
    /* Borrowed host memory has no object. The array stands in, for the launch to refuse. */
    if (!memory)
        return ferry_arg_memory((const void *)array, 0);
    return ferry_arg_memory(memory, ferry_array_size(array) > 0 ? ferry_array_offset(array) : 0);
}
