/* The types of operands, the values that are tried for them, and when two results agree. */
#ifndef CONFORMANCE_OPERANDS_H
#define CONFORMANCE_OPERANDS_H

#include <stdbool.h>
#include <stdint.h>

/* Every type has this many principal edge values, the most telling first. */
enum {
    PRINCIPAL_EDGES = 24,
    ALL_EDGES = 160
};

typedef struct operand_type {
    const char *name;
    int register_bits; /* 1 for a predicate */
    int lane_bits;     /* half of the register for a pair */
    int fraction_bits; /* 0 unless floating-point */
    /* Maps a value of the underlying type into the domain of an instruction; may be NULL. */
    uint64_t (*confine)(uint64_t value);
} operand_type;

/* How far a result may lie from the recorded one; meeting one bound is enough. All zero: not at
 * all. */
typedef struct {
    unsigned ulp;
    double relative;
    double absolute;
    bool any_nan; /* one NaN is as good as another */
} tolerance;

const operand_type *operand_type_named(const char *name);

/* These depend on no host arithmetic, since the recordings hold only results. */
uint64_t next_random(uint64_t *state);
uint64_t operand_edge(const operand_type *type, unsigned index);
uint64_t operand_random(const operand_type *type, uint64_t *state);

bool results_agree(const operand_type *type, const tolerance *bounds, uint64_t expected,
                   uint64_t actual);

#endif
