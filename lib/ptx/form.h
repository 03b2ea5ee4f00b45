/* What a mnemonic such as add.rn.ftz.f32 means. The files in instructions/ list what is supported
 * as rows; a form is a row with one choice of its modifiers. */
#ifndef FY_PTX_FORM_H
#define FY_PTX_FORM_H

#include <ferry/core.h>

typedef enum fy_ptx_type_kind {
    FY_PTX_UNTYPED,
    FY_PTX_PREDICATE,
    FY_PTX_BITS,
    FY_PTX_UNSIGNED,
    FY_PTX_SIGNED,
    FY_PTX_FLOAT
} fy_ptx_type_kind;

typedef struct fy_ptx_type {
    fy_ptx_type_kind kind;
    uint8_t bits;  /* of one part */
    uint8_t parts; /* 2 for f16x2 and its like */
    uint8_t exponent_bits;
    uint8_t fraction_bits;
    uint64_t mask; /* of one part */
    uint64_t sign; /* the top bit of a signed or floating part; otherwise 0 */
} fy_ptx_type;

typedef enum fy_ptx_space {
    FY_PTX_GENERIC,
    FY_PTX_GLOBAL,
    FY_PTX_CONST,
    FY_PTX_SHARED,
    FY_PTX_LOCAL,
    FY_PTX_PARAM,
    FY_PTX_CODE /* the space of a function's name */
} fy_ptx_space;

typedef enum fy_ptx_rounding {
    FY_PTX_NEAREST,
    FY_PTX_TO_ZERO,
    FY_PTX_DOWN,
    FY_PTX_UP,
    FY_PTX_AWAY
} fy_ptx_rounding;

/* A comparison is the set of outcomes for which it holds. */
enum {
    FY_PTX_LESS = 1,
    FY_PTX_EQUAL = 2,
    FY_PTX_GREATER = 4,
    FY_PTX_UNORDERED = 8
};

/* How atom, red, redux, setp and bar.red combine two values. */
typedef enum fy_ptx_operation {
    FY_PTX_NO_OPERATION,
    FY_PTX_AND,
    FY_PTX_OR,
    FY_PTX_XOR,
    FY_PTX_ADD,
    FY_PTX_MIN,
    FY_PTX_MAX,
    FY_PTX_INC,
    FY_PTX_DEC,
    FY_PTX_EXCH,
    FY_PTX_CAS
} fy_ptx_operation;

enum {
    FY_PTX_FTZ = 1 << 0,
    FY_PTX_SAT = 1 << 1,
    FY_PTX_SATFINITE = 1 << 2,
    FY_PTX_RELU = 1 << 3,
    FY_PTX_KEEP_NAN = 1 << 4,
    FY_PTX_XORSIGN = 1 << 5,
    FY_PTX_ANY_NAN = 1 << 6,  /* the translator's: it sees to the bits of a NaN result itself */
    FY_PTX_ORDERED = 1 << 7,  /* an access by which threads may synchronise */
    FY_PTX_ROUNDED = 1 << 8,  /* the rounding is spelt out */
    FY_PTX_INTEGRAL = 1 << 9, /* rounds to an integer */
    FY_PTX_CLAMP = 1 << 10,
    FY_PTX_HIGH = 1 << 11,
    FY_PTX_SHIFT_AMOUNT = 1 << 12
};

typedef struct fy_ptx_form fy_ptx_form;
typedef struct fy_ptx_operand fy_ptx_operand;
typedef struct fy_ptx_warp fy_ptx_warp;

/* Lanes `first` to `end` - 1 of a pure instruction's result, from those of up to four sources. */
typedef void fy_ptx_compute(const fy_ptx_form *form, uint64_t *result,
                            const uint64_t *const *sources, unsigned first, unsigned end);

/* Any other instruction, for the lanes in `mask`. */
typedef void fy_ptx_execute(fy_ptx_warp *warp, const fy_ptx_form *form,
                            const fy_ptx_operand *operands, uint32_t mask);

/* What the analysis of code needs to know of an instruction. */
typedef enum fy_ptx_role {
    FY_PTX_ORDINARY,    /* pure, unless the row has an `execute` */
    FY_PTX_INTERPRETED, /* no row says this: it is how compiled code treats an `execute` */
    FY_PTX_MOVES_PARTS,
    FY_PTX_HINTS,
    FY_PTX_LOADS,
    FY_PTX_STORES,
    FY_PTX_UPDATES,
    FY_PTX_SHUFFLES,
    FY_PTX_VOTES,
    FY_PTX_GATHERS_LANES,
    FY_PTX_TELLS_LANES,
    FY_PTX_SYNCHRONIZES, /* waits at a barrier of the block */
    FY_PTX_BRANCHES,
    FY_PTX_SWITCHES, /* branches through a table */
    FY_PTX_TRAPS,
    FY_PTX_LEAVES /* its lanes do not go on in this function */
} fy_ptx_role;

/*
 * `modifiers` has one group for each modifier, such as "rn|rz? ftz? f32": alternatives, optional if
 * a ? follows. Types must come in order; the rest may come in any.
 *
 * `operands` has a letter for each operand, and a ? before one that may be left out:
 *
 *   written  read
 *   d        a     of the first type         m  an address in brackets
 *            b     of the second type        l  a label
 *   w        c     twice as wide as d        t  a list of branch targets
 *   r        u     32 bits                   |  a second, optional predicate, after a bar
 *            h     64 bits                   *  all the operands of a call
 *   q        p     a predicate               M  an address in global memory
 *   D        A     as many as .v2 or .v4 says, in braces
 *   V        W     one of the first type, or its parts in braces
 *            z     32 bits, or a predicate
 *   k        K     the carry flag, which the text does not name
 */
typedef struct fy_ptx_row {
    const char *name;
    const char *modifiers;
    const char *operands;
    const char *meaning; /* the name, in meanings/, of what `compute` does in each lane */
    fy_ptx_compute *compute;
    fy_ptx_compute *compute_second; /* if the first two operands are results */
    fy_ptx_execute *execute;
    fy_ptx_execute *resume; /* writes the result when the lanes that `execute` stopped go on */
    fy_ptx_role role;
    /* It is floating-point arithmetic of the host, which follows the host's rounding mode and gives
     * a NaN whenever a source is one. */
    bool is_arithmetic;
} fy_ptx_row;

struct fy_ptx_form {
    const fy_ptx_row *row;
    const char *mnemonic;
    fy_ptx_type type;
    fy_ptx_type second_type;
    unsigned flags;
    unsigned comparison;
    unsigned vector; /* 1 for a scalar */
    fy_ptx_rounding rounding;
    fy_ptx_space space;
    fy_ptx_operation operation;
};

/* Each list ends with a row that has no name. */
extern const fy_ptx_row fy_ptx_atomic_rows[], fy_ptx_barrier_object_rows[], fy_ptx_barrier_rows[],
    fy_ptx_bit_rows[], fy_ptx_call_rows[], fy_ptx_collective_rows[], fy_ptx_compare_rows[],
    fy_ptx_control_rows[], fy_ptx_convert_rows[], fy_ptx_float_rows[], fy_ptx_half_rows[],
    fy_ptx_integer_rows[], fy_ptx_memory_rows[], fy_ptx_move_rows[], fy_ptx_service_rows[],
    fy_ptx_video_rows[];

/* The type with this name, given without its dot, or NULL. */
const fy_ptx_type *fy_ptx_type_named(const char *name, size_t length);

static inline unsigned fy_ptx_width(const fy_ptx_type *type)
{
    return (unsigned)type->bits * type->parts;
}

/* The row's form that `mnemonic` spells, if any. It borrows `mnemonic`. */
bool fy_ptx_match_form(const char *mnemonic, fy_ptx_form *out);

/* Whether some form of the instruction is supported. */
bool fy_ptx_is_instruction(const char *mnemonic);

/* The kind of a real instruction that is not supported, such as "tensor-core", or NULL. */
const char *fy_ptx_refused_kind(const char *mnemonic);

#endif
