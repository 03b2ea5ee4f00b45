/* The files in recorded/: lists of results, each under the key of what produced it. */
#ifndef CONFORMANCE_RECORDING_H
#define CONFORMANCE_RECORDING_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t key;
    size_t count;
    uint64_t *values;
} result_list;

typedef struct {
    result_list *lists;
    size_t count;
} recording;

/* Extends a key, which starts as 0, over more bytes. */
uint32_t recording_key(uint32_t key, const void *bytes, size_t size);

/* Copies the values. */
void recording_add(recording *self, uint32_t key, const uint64_t *values, size_t count);

/* NULL if nothing is recorded under the key. */
const result_list *recording_find(const recording *self, uint32_t key);

recording recording_read(const char *folder, const char *name);
void recording_write(const recording *self, const char *folder, const char *name);
void recording_free(recording *self);

#endif
