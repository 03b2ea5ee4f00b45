/*
 * Related forms give nearly the same results, so a list is stored as its differences from an
 * earlier one.
 *
 * A file is a sequence of base-128 numbers. A list is its key, its length, how many lists back its
 * base lies (0 for a base of zeros), and then steps, each a number whose low two bits are its kind
 * and whose others are its amount.
 */
#include "tests/conformance/recording.h"

#include "tests/conformance/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum step_kind {
    SAME,    /* `amount` values equal the base's */
    NEAR,    /* the base's value plus amount / 2, or minus that if the amount is odd */
    REPEAT,  /* the value `amount` places back */
    LITERAL, /* `amount` bytes follow, lowest first */
};

enum {
    NEAR_LIMIT = 2048
};

uint32_t recording_key(uint32_t key, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        key = (key ^ ((const uint8_t *)bytes)[i]) * 16777619U;
    return key;
}

static result_list *append_list(recording *self, uint32_t key, size_t count)
{
    self->lists = needed(realloc(self->lists, (self->count + 1) * sizeof *self->lists));
    self->lists[self->count] =
        (result_list){key, count, needed(calloc(count + 1, sizeof(uint64_t)))};
    return &self->lists[self->count++];
}

void recording_add(recording *self, uint32_t key, const uint64_t *values, size_t count)
{
    memcpy(append_list(self, key, count)->values, values, count * sizeof *values);
}

const result_list *recording_find(const recording *self, uint32_t key)
{
    for (size_t i = 0; i < self->count; i++)
        if (self->lists[i].key == key)
            return &self->lists[i];
    return NULL;
}

void recording_free(recording *self)
{
    for (size_t i = 0; i < self->count; i++)
        free(self->lists[i].values);
    free(self->lists);
}

static uint64_t base_value(const result_list *list, size_t back, size_t index)
{
    return back && index < (list - back)->count ? (list - back)->values[index] : 0;
}

/* Writing. */

static void put_number(FILE *file, uint64_t number)
{
    for (; number >= 128; number >>= 7)
        fputc((int)(number & 127) | 128, file);
    fputc((int)number, file);
}

static unsigned byte_length(uint64_t value)
{
    return value ? 8 - (unsigned)__builtin_clzll(value) / 8 : 0;
}

static size_t best_base(const result_list *list, size_t earlier_lists)
{
    size_t best = 0, least = SIZE_MAX;
    for (size_t back = 0; back <= earlier_lists; back++) {
        size_t cost = 0;
        for (size_t i = 0; i < list->count && cost < least; i++) {
            uint64_t difference = list->values[i] - base_value(list, back, i);
            if (difference)
                cost += difference + NEAR_LIMIT < 2 * (uint64_t)NEAR_LIMIT
                            ? 1
                            : 1 + byte_length(list->values[i]);
        }
        if (cost < least) {
            least = cost;
            best = back;
        }
    }
    return best;
}

/* Gives the number of values that the step covers. */
static size_t put_step(FILE *file, const result_list *list, size_t back, size_t index)
{
    const uint64_t value = list->values[index], difference = value - base_value(list, back, index);
    size_t run = 0, distance = 1;
    while (index + run < list->count &&
           list->values[index + run] == base_value(list, back, index + run))
        run++;
    if (run) {
        put_number(file, run << 2 | SAME);
        return run;
    }
    while (distance <= index && list->values[index - distance] != value)
        distance++;
    const uint64_t gap = difference >> 63 ? -difference : difference;
    if (gap < NEAR_LIMIT && (distance > index || 2 * gap < distance)) {
        put_number(file, (2 * gap + (difference >> 63)) << 2 | NEAR);
    } else if (distance <= index) {
        put_number(file, distance << 2 | REPEAT);
    } else {
        put_number(file, byte_length(value) << 2 | LITERAL);
        for (uint64_t rest = value; rest; rest >>= 8)
            fputc((int)(rest & 255), file);
    }
    return 1;
}

void recording_write(const recording *self, const char *folder, const char *name)
{
    char *path = formatted("%s/recorded/%s.bin", folder, name);
    FILE *file = fopen(path, "wb");
    if (!file)
        give_up("cannot create %s", path);
    for (size_t i = 0; i < self->count; i++) {
        const result_list *list = &self->lists[i];
        const size_t back = best_base(list, i);
        put_number(file, list->key);
        put_number(file, list->count);
        put_number(file, back);
        for (size_t index = 0; index < list->count;)
            index += put_step(file, list, back, index);
    }
    if (ferror(file) || fclose(file) != 0)
        give_up("cannot write %s", path);
    free(path);
}

/* Reading. */

typedef struct {
    const char *path;
    const uint8_t *at, *end;
} reader;

static void expect(const reader *in, int condition)
{
    if (!condition)
        give_up("%s is damaged", in->path);
}

static uint64_t get_byte(reader *in)
{
    expect(in, in->at < in->end);
    return *in->at++;
}

static uint64_t get_number(reader *in)
{
    uint64_t number = 0, byte = 128;
    for (int shift = 0; byte >= 128; shift += 7) {
        expect(in, shift < 64);
        byte = get_byte(in);
        number |= (byte & 127) << shift;
    }
    return number;
}

static size_t get_step(reader *in, result_list *list, size_t back, size_t index)
{
    const uint64_t step = get_number(in), amount = step >> 2;
    uint64_t *value = &list->values[index];
    switch (step & 3) {
    case SAME:
        expect(in, amount <= list->count - index);
        for (size_t i = 0; i < amount; i++)
            value[i] = base_value(list, back, index + i);
        return amount;
    case NEAR:
        *value = base_value(list, back, index) + (amount & 1 ? -(amount / 2) : amount / 2);
        return 1;
    case REPEAT:
        expect(in, amount <= index);
        *value = *(value - amount);
        return 1;
    default:
        expect(in, amount <= 8);
        for (size_t i = 0; i < amount; i++)
            *value |= get_byte(in) << 8 * i;
        return 1;
    }
}

recording recording_read(const char *folder, const char *name)
{
    recording self = {0};
    size_t size;
    char *path = formatted("%s/recorded/%s.bin", folder, name);
    uint8_t *bytes = (uint8_t *)read_whole_file(path, &size);
    for (reader in = {path, bytes, bytes + size}; in.at < in.end;) {
        const uint32_t key = (uint32_t)get_number(&in);
        result_list *list = append_list(&self, key, get_number(&in));
        const size_t back = get_number(&in);
        expect(&in, back < self.count);
        for (size_t index = 0; index < list->count;)
            index += get_step(&in, list, back, index);
    }
    free(bytes);
    free(path);
    return self;
}
