#include "ptx/table.h"

#include <string.h>

#include "base/alloc.h"

typedef struct fy_ptx_entry {
    fy_ptx_key key;
    uint32_t hash;
    uint32_t value;
} entry;

/* Seeded with an address that differs between processes, so that no text can aim at one bucket. */
static uint32_t hash_of(fy_ptx_key key)
{
    static const char seed = 0;
    const uint64_t odd = 0x9E3779B97F4A7C15U;
    uint64_t hash = ((uintptr_t)&seed + key.tag) * odd;
    for (uint32_t i = 0; i < key.length; i++)
        hash = (hash ^ hash >> 29 ^ (unsigned char)key.text[i]) * odd;
    return (uint32_t)(hash >> 32);
}

/* The key's entry, or the free one where it belongs. */
static entry *probe(const fy_ptx_table *table, fy_ptx_key key, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        entry *found = &table->entries[i & (table->capacity - 1)];
        if (!found->key.text ||
            (found->hash == hash && found->key.tag == key.tag && found->key.length == key.length &&
             memcmp(found->key.text, key.text, key.length) == 0))
            return found;
    }
}

static ferry_status grow(fy_ptx_table *table)
{
    fy_ptx_table grown = {NULL, table->count, table->capacity ? table->capacity * 2 : 64};
    grown.entries = fy_calloc(grown.capacity, sizeof *grown.entries);
    if (!grown.entries)
        return FERRY_MEMORY_ERROR;
    for (size_t i = 0; i < table->capacity; i++) {
        const entry *old = &table->entries[i];
        if (old->key.text)
            *probe(&grown, old->key, old->hash) = *old;
    }
    free(table->entries);
    *table = grown;
    return FERRY_OK;
}

uint32_t fy_ptx_table_get(const fy_ptx_table *table, fy_ptx_key key)
{
    return table->count ? probe(table, key, hash_of(key))->value : 0;
}

ferry_status fy_ptx_table_put(fy_ptx_table *table, fy_ptx_key key, uint32_t value)
{
    if (table->count >= table->capacity / 4 * 3)
        FERRY_TRY(grow(table));
    uint32_t hash = hash_of(key);
    entry *found = probe(table, key, hash);
    table->count += !found->key.text;
    *found = (entry){key, hash, value};
    return FERRY_OK;
}

void fy_ptx_table_replace(fy_ptx_table *table, fy_ptx_key key, uint32_t value)
{
    probe(table, key, hash_of(key))->value = value;
}

void fy_ptx_table_free(fy_ptx_table *table)
{
    free(table->entries);
    *table = (fy_ptx_table){0};
}
