/*
 * What is followed along with each value: which of its bits are undefined and why, and, if it is a
 * pointer, the array that it was made from, which is its home.
 */
#ifndef FY_PTX_SHADOW_H
#define FY_PTX_SHADOW_H

#include "ptx/run/machine.h"

/* A home is one of these kinds, times FY_PTX_HOMES, plus an index. */
enum {
    FY_PTX_HOMELESS,
    FY_PTX_MIXED,     /* made from a pointer, but perhaps no pointer into the same array */
    FY_PTX_OF_SYMBOL, /* a shared or global variable */
    FY_PTX_OF_WORD,   /* the allocation that 8 bytes of the kernel's parameters point into */
    FY_PTX_HOMES = 1 << 28
};

#define FY_PTX_HOME(kind, index) ((uint32_t)(kind)*FY_PTX_HOMES + (uint32_t)(index))

/* Where an undefined value came from. */
typedef struct fy_ptx_origin {
    uint64_t address; /* in `space`; for a shuffle, the lane that was read */
    uint32_t site;
    uint8_t space; /* global, shared or local; generic for a shuffle */
    bool may_be_padding;
    bool computed; /* and not only copied */
    bool masked;   /* by an and or an or, which is also how a bit field is assigned */
} fy_ptx_origin;

typedef struct fy_ptx_shadow {
    uint32_t undefined; /* lanes */
    uint32_t homed;     /* lanes */
    uint32_t home;
} fy_ptx_shadow;

/* Only the undefined lanes have these. */
typedef struct fy_ptx_doubts {
    uint64_t bits[FY_PTX_LANES];
    fy_ptx_origin origins[FY_PTX_LANES];
} fy_ptx_doubts;

struct fy_ptx_frame_watch {
    const fy_ptx_function *function;
    uint32_t first_site;
    fy_ptx_shadow *shadows; /* by register, as is the next */
    fy_ptx_doubts doubts[];
};

/* The same for one value. */
typedef struct fy_ptx_value {
    uint64_t undefined;
    uint32_t home;
    fy_ptx_origin origin;
} fy_ptx_value;

/* Each byte of memory has a mark. The owner of global memory sets the first two. */
enum {
    FY_PTX_UNDEFINED = 2, /* a copy of an undefined value, with a note */
    FY_PTX_POINTER = 3    /* its home is in the note's address */
};

enum {
    FY_PTX_NOTE_BYTES = 4
};

/* The marks of shared memory, or of a warp's local memory. */
typedef struct fy_ptx_marks {
    unsigned char *bytes;
    fy_ptx_origin *notes; /* one for each FY_PTX_NOTE_BYTES; NULL in global memory */
} fy_ptx_marks;

/* Registers (values.c). */

static inline bool fy_ptx_has_shadow(const fy_ptx_operand *operand)
{
    return operand->kind == FY_PTX_REGISTER || operand->kind == FY_PTX_NEGATED;
}

/* The lanes of the running frame in which an operand is undefined or has a home. */
static inline fy_ptx_shadow fy_ptx_shadow_of(const fy_ptx_frame *frame,
                                             const fy_ptx_operand *operand)
{
    if (fy_ptx_has_shadow(operand))
        return frame->watch->shadows[operand->index];
    if (operand->kind == FY_PTX_IN_SHARED || operand->kind == FY_PTX_IN_GLOBAL)
        return (fy_ptx_shadow){0, UINT32_MAX, FY_PTX_HOME(FY_PTX_OF_SYMBOL, operand->index)};
    return (fy_ptx_shadow){0};
}

/* Makes a register defined in these lanes, and gives it a home there, or none. */
void fy_ptx_define(fy_ptx_frame *frame, uint32_t index, uint32_t lanes, uint32_t home);

fy_ptx_value fy_ptx_value_of(const fy_ptx_frame *frame, const fy_ptx_operand *operand,
                             unsigned lane);
void fy_ptx_set_value(fy_ptx_frame *frame, uint32_t index, unsigned lane,
                      const fy_ptx_value *value);

/* Memory (marks.c). `offset` is into the marks. */

/* The value of `size` bytes. One that was never written gets `blank` as its origin. */
fy_ptx_value fy_ptx_read_marks(fy_ptx_marks marks, size_t offset, unsigned size,
                               const fy_ptx_origin *blank);
void fy_ptx_write_marks(fy_ptx_marks marks, size_t offset, unsigned size,
                        const fy_ptx_value *value);

/* Whether a load of so many bytes may be of a record's padding, which follows a field. */
bool fy_ptx_may_be_padding(fy_ptx_marks marks, size_t offset, unsigned size, bool is_whole_element);

#endif
