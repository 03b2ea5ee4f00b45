/*
 * What the parts that write C share.
 *
 * A basic block is written as a series of stretches. A stretch has three parts: statements that
 * work out ramps and fetch what is loaded; one loop over the lanes for all that is varying; and
 * statements that keep the results in the frame's state. It changes nothing until it has passed its
 * checks, so when one fails the interpreter can start from the stretch's first instruction.
 *
 * In the text, `c` is the context, `s` the state, `mask` the running lanes and `l` a lane.
 */
#ifndef FY_PTX_WRITER_H
#define FY_PTX_WRITER_H

#include <inttypes.h>

#include "base/arithmetic.h"
#include "ptx/meanings/numbers.h"
#include "ptx/translate/translation.h"

/* A short piece of C. */
typedef struct fy_ptx_phrase {
    char text[480];
} fy_ptx_phrase;

fy_ptx_phrase fy_ptx_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The text lasts until the end of the statement. */
#define FY_PTX_SAY(...) (fy_ptx_say(__VA_ARGS__).text)

/* What a register holds at the current point of the stretch. */
typedef struct fy_ptx_value {
    uint32_t variable; /* v12, with unknown steps in v12x and v12y; 0 if it is in the state */
    bool is_in_loop;   /* and not a ramp or a predicate's mask */
    bool is_unsettled; /* a single whose bits may be wrong if it is a NaN */
    uint32_t origin;   /* the variable of the double that it is a copy of, or 0 */
    uint32_t
        read_in; /* 1 + the first instruction of the latest stretch to read it from the state */
    uint32_t last_read; /* 1 + the index of the block's last instruction to read it */
} fy_ptx_value;

/* A meaning with a constant form: f3(a, b, c, d), and form3. */
typedef struct fy_ptx_instance {
    const fy_ptx_form *form;
    const char *meaning;
    bool is_second;
    bool any_nan;
} fy_ptx_instance;

/* The longest stretch. It bounds the stack that loaded values take. */
enum {
    FY_PTX_MAX_STRETCH = 96,
    FY_PTX_MAX_STRETCH_BYTES = 8 << 10
};

typedef struct fy_ptx_stretch {
    uint32_t first;       /* instruction */
    fy_text before, loop; /* see above */
    size_t buffer_bytes;
    bool skips_idle_lanes; /* the loop is too slow to run for lanes that do not need it */
    fy_ptx_rounding rounding;
    uint32_t written[FY_PTX_MAX_STRETCH * 8]; /* registers */
    size_t written_count;
    uint32_t unchecked[FY_PTX_MAX_STRETCH]; /* doubles whose NaNs no later result would show */
    size_t unchecked_count;
} fy_ptx_stretch;

typedef struct fy_ptx_writer {
    const fy_ptx_entry_point *entry;
    fy_ptx_translation *translation;
    FY_PTX_LIST(fy_ptx_instance) instances;
    fy_text definitions; /* of the instances and the states */
    fy_text code;
    ferry_status status; /* of the lists, which then ignore additions as the texts do */

    fy_ptx_plan *plan;
    fy_ptx_value *values; /* by register */
    uint64_t *live_after; /* the current block */
    uint32_t block;
    uint32_t piece_first; /* blocks: see control.c */
    uint32_t piece_end;
    uint32_t variable_count;
    fy_ptx_stretch stretch;
} fy_ptx_writer;

/* Operands (operands.c). */

/* The register's place in the state. For a ramp, `part` is 0 for the base and 1 + an axis. */
fy_ptx_phrase fy_ptx_slot(fy_ptx_writer *self, uint32_t number, unsigned part);

/* The same parts of any operand that is a ramp. */
fy_ptx_phrase fy_ptx_ramp_part(fy_ptx_writer *self, const fy_ptx_operand *operand, unsigned part);

/* Its two steps, as arguments. */
fy_ptx_phrase fy_ptx_steps(fy_ptx_writer *self, const fy_ptx_operand *operand);

/* Its value in lane `l`. `any_nan` says that the reader does not tell one NaN from another. */
fy_ptx_phrase fy_ptx_in_lane(fy_ptx_writer *self, const fy_ptx_operand *operand, bool any_nan);

/* The lanes in which a predicate holds. It must not be a value of the loop. */
fy_ptx_phrase fy_ptx_as_mask(fy_ptx_writer *self, const fy_ptx_operand *operand);

/* An array that has, for each lane in turn, `count` operands cut to `bits`. None may be a value of
 * the loop. It may be the register itself. */
fy_ptx_phrase fy_ptx_as_array(fy_ptx_writer *self, const fy_ptx_operand *operands, unsigned count,
                              unsigned bits);

static inline fy_ptx_operand fy_ptx_guard_of(const fy_ptx_instruction *instruction)
{
    return (fy_ptx_operand){.kind = instruction->guard_negated ? FY_PTX_NEGATED : FY_PTX_REGISTER,
                            .index = instruction->guard,
                            .value = instruction->guard_negated};
}

static inline bool fy_ptx_is_in_loop(const fy_ptx_writer *self, const fy_ptx_operand *operand)
{
    return fy_ptx_is_register(operand) && self->values[operand->index].is_in_loop;
}

/* The number of the instance, which is defined when first asked for. */
size_t fy_ptx_instance_of(fy_ptx_writer *self, fy_ptx_instance instance);

/* Stretches (stretch.c). */

/* Ends the stretch, if it has anything, and starts one at instruction `next`. */
void fy_ptx_cut(fy_ptx_writer *self, uint32_t next);

/* Whether instruction `next` of the block, or anything after it, may read the register. */
bool fy_ptx_is_needed(const fy_ptx_writer *self, uint32_t number, uint32_t next);

/* A statement that leaves the stretch to the interpreter. */
fy_ptx_phrase fy_ptx_retreat(const fy_ptx_writer *self, const char *cause);

/* Each of these declares a new variable for a register, and returns it for fy_ptx_assign(). */

/* From an expression for lane `l`. Where the instruction's guard fails, the old value stays. */
fy_ptx_value fy_ptx_from_lanes(fy_ptx_writer *self, const fy_ptx_instruction *instruction,
                               uint32_t number, const char *expression);
fy_ptx_value fy_ptx_from_mask(fy_ptx_writer *self, const char *expression);

/* From an expression that is the same for all lanes, whatever the register's shape. */
fy_ptx_value fy_ptx_from_uniform(fy_ptx_writer *self, uint32_t number, const char *expression);

void fy_ptx_assign(fy_ptx_writer *self, uint32_t number, fy_ptx_value value);

/* Instructions (pure.c, accesses.c, collectives.c), and whole functions (control.c). */

void fy_ptx_write_pure(fy_ptx_writer *self, uint32_t index);
void fy_ptx_write_load(fy_ptx_writer *self, uint32_t index);
void fy_ptx_write_store(fy_ptx_writer *self, uint32_t index);
void fy_ptx_write_update(fy_ptx_writer *self, uint32_t index);
void fy_ptx_write_collective(fy_ptx_writer *self, uint32_t index);
void fy_ptx_write_blocks(fy_ptx_writer *self, size_t function);

static inline const fy_ptx_instruction *fy_ptx_instruction_at(const fy_ptx_writer *self,
                                                              uint32_t index)
{
    return &self->plan->function->code.items[index];
}

#endif
