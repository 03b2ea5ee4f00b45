#include "base/alloc.h"

#include <string.h>

#include "base/error.h"

static void *reported(void *block, size_t count, size_t size)
{
    if (!block)
        fy_set_error("out of host memory for %zu x %zu bytes", count, size);
    return block;
}

void *fy_malloc(size_t size)
{
    return reported(malloc(size ? size : 1), 1, size);
}

void *fy_calloc(size_t count, size_t size)
{
    return reported(calloc(count ? count : 1, size ? size : 1), count, size);
}

char *fy_strndup(const char *text, size_t length)
{
    char *copy = fy_malloc(length + 1);
    if (copy) {
        memcpy(copy, text, length);
        copy[length] = '\0';
    }
    return copy;
}

char *fy_strdup(const char *text)
{
    return fy_strndup(text, strlen(text));
}

ferry_status fy_reserve(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    if (needed <= *capacity)
        return FERRY_OK;
    size_t grown = *capacity * 2 > needed ? *capacity * 2 : needed;
    size_t bytes;
    void *block;
    memcpy(&block, items, sizeof block);
    block = __builtin_mul_overflow(grown, item_size, &bytes) ? NULL : realloc(block, bytes);
    if (!reported(block, grown, item_size))
        return FERRY_MEMORY_ERROR;
    memcpy(items, &block, sizeof block);
    *capacity = grown;
    return FERRY_OK;
}

void fy_free_variable(void *variable)
{
    void *block;
    memcpy(&block, variable, sizeof block);
    free(block);
}
