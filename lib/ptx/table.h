/* A hash table from a borrowed string and a tag to a number. */
#ifndef FY_PTX_TABLE_H
#define FY_PTX_TABLE_H

#include <ferry/core.h>

typedef struct fy_ptx_key {
    const char *text;
    uint32_t length;
    uint32_t tag;
} fy_ptx_key;

/* All zeros is an empty table. */
typedef struct fy_ptx_table {
    struct fy_ptx_entry *entries;
    size_t count;
    size_t capacity;
} fy_ptx_table;

/* 0 if the key has no value. */
uint32_t fy_ptx_table_get(const fy_ptx_table *table, fy_ptx_key key);

FERRY_CHECKED ferry_status fy_ptx_table_put(fy_ptx_table *table, fy_ptx_key key, uint32_t value);

/* Changes the value of a key that has been put. */
void fy_ptx_table_replace(fy_ptx_table *table, fy_ptx_key key, uint32_t value);

void fy_ptx_table_free(fy_ptx_table *table);

#endif
