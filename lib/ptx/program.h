/* The decoded form of a program, which the parser writes and launches read. */
#ifndef FY_PTX_PROGRAM_H
#define FY_PTX_PROGRAM_H

#include <pthread.h>

#include "base/alloc.h"
#include "ptx/addresses.h"
#include "ptx/form.h"
#include "ptx/heap.h"
#include "ptx/ptx.h"
#include "ptx/table.h"

/* A growable array; all zeros is an empty one. */
#define FY_PTX_LIST(type) \
    struct {              \
        type *items;      \
        size_t count;     \
        size_t capacity;  \
    }

#define FY_PTX_APPEND(list, ...)                                   \
    (fy_reserve(&(list).items, &(list).capacity, (list).count + 1, \
                sizeof(__typeof__(*(list).items)))                 \
         ? FERRY_MEMORY_ERROR                                      \
         : ((list).items[(list).count++] = (__VA_ARGS__), FERRY_OK))

/* Registers are numbered as they are first used, after these. */
enum {
    FY_PTX_SINK, /* takes the results that nobody wants */
    FY_PTX_CARRY,
    FY_PTX_FIRST_REGISTER,
    FY_PTX_MAX_REGISTERS = 1 << 18
};

typedef enum fy_ptx_operand_kind {
    FY_PTX_ABSENT,    /* reads as 0; writes go to the sink */
    FY_PTX_REGISTER,  /* register `index`; in an address, plus `value` */
    FY_PTX_NEGATED,   /* register `index`, with the bits of `value` flipped */
    FY_PTX_IMMEDIATE, /* `value` */
    FY_PTX_LABEL,     /* instruction `value` */
    FY_PTX_SPECIAL,   /* special register `index`, component `value` */
    FY_PTX_IN_FRAME,  /* the local address of the frame, plus `value`; `index` bytes are there */
    FY_PTX_IN_GLOBAL, /* `value`, which is an address in or near global symbol `index` */
    FY_PTX_IN_SHARED, /* the address of shared symbol `index`, plus `value` */
    FY_PTX_FUNCTION,  /* the address of function symbol `index` */
    FY_PTX_SYMBOL     /* until it is linked: the address of symbol `index`, plus `value` */
} fy_ptx_operand_kind;

typedef enum fy_ptx_special {
    FY_PTX_THREAD_INDEX,
    FY_PTX_BLOCK_SIZE,
    FY_PTX_BLOCK_INDEX,
    FY_PTX_GRID_SIZE,
    FY_PTX_LANE_INDEX,
    FY_PTX_LANE_MASK, /* the component is the comparison with the lane's own number */
    FY_PTX_WARP_INDEX,
    FY_PTX_SERIAL,
    FY_PTX_TIME, /* the component is a shift */
    FY_PTX_DYNAMIC_SHARED,
    FY_PTX_TOTAL_SHARED,
    FY_PTX_ENVIRONMENT,
    FY_PTX_CONSTANT
} fy_ptx_special;

struct fy_ptx_operand {
    uint8_t kind;
    uint8_t parts; /* on the first operand in a mov's braces: how many they hold */
    bool narrow;   /* an address of 32 bits */
    bool written;
    uint32_t index;
    uint64_t value;
};

/* A call's operands are the callee, its results and its arguments. The callee's `parts` is the
 * number of results. */
typedef struct fy_ptx_instruction {
    const fy_ptx_form *form;
    uint32_t first_operand;
    uint32_t operand_count;
    uint32_t guard; /* a predicate register, or 0 */
    bool guard_negated;
    uint32_t unused_bytes; /* a bit for each byte that a widened load does not need */
    uint32_t rank;         /* of two paths in a function, the one at the lower rank is behind */
    uint32_t line;
    uint32_t location; /* 1 + an index in the unit's `locations`, or 0 */
} fy_ptx_instruction;

typedef struct fy_ptx_file {
    uint32_t number;
    char *name;
} fy_ptx_file;

typedef struct fy_ptx_position {
    uint32_t file, line, column;
} fy_ptx_position;

/* One .loc: where in the source the instructions after it come from. */
typedef struct fy_ptx_location {
    fy_ptx_position position;
    fy_ptx_position inlined_at; /* the call, or zeros */
    uint32_t function;          /* that was inlined: 1 + an index in the unit's `strings`, or 0 */
} fy_ptx_location;

/* One PTX text. */
typedef struct fy_ptx_unit {
    char *name;
    unsigned target;
    bool debug;
    bool built_in;
    FY_PTX_LIST(fy_ptx_file) files;
    FY_PTX_LIST(fy_ptx_location) locations;
    FY_PTX_LIST(char *) strings; /* NULL for one that the text never defines */
} fy_ptx_unit;

typedef struct fy_ptx_function {
    const fy_ptx_unit *unit;
    FY_PTX_LIST(fy_ptx_instruction) code; /* never runs past its end */
    FY_PTX_LIST(fy_ptx_operand) operands;
    /* The results, then the parameters. A kernel's are immediate addresses of `index` bytes. */
    FY_PTX_LIST(fy_ptx_operand) signature;
    size_t result_count;
    uint32_t register_count;
    FY_PTX_LIST(uint8_t) register_bits; /* as each was declared; 1 for a predicate */
    uint32_t local_bytes;
    uint32_t local_alignment;
    uint32_t parameter_bytes;
    unsigned max_threads;
    unsigned required_block[3];
    bool is_kernel;
} fy_ptx_function;

/* `size` bytes of a variable's first value. */
typedef struct fy_ptx_initializer {
    uint64_t offset;
    fy_ptx_operand value;
    uint8_t size;
    uint8_t shift; /* they start at this bit of the value */
} fy_ptx_initializer;

/* See compile/builds.h and translate/plan.h. */
typedef struct fy_ptx_builds fy_ptx_builds;
typedef struct fy_ptx_variant fy_ptx_variant;
typedef struct fy_ptx_build fy_ptx_build;
typedef struct fy_ptx_plan fy_ptx_plan;

typedef struct fy_ptx_shared_place {
    uint32_t symbol, offset;
} fy_ptx_shared_place;

/* A kernel with the layout of its shared memory, which depends on what it calls. */
typedef struct fy_ptx_entry_point {
    fy_ptx_kernel kernel;
    const fy_ptx_program *program;
    const fy_ptx_function *function;
    fy_ptx_parameter *parameters;
    FY_PTX_LIST(fy_ptx_shared_place) shared; /* the variables that it may use, by rising symbol */
    size_t dynamic_offset;
    FY_PTX_LIST(const fy_ptx_function *) functions; /* itself, then those that it may call */
    size_t instruction_count;                       /* of all those */
    size_t register_count;
    fy_ptx_builds *builds;
} fy_ptx_entry_point;

/* Where a shared variable starts in a block's memory, or 0 if the kernel cannot use it. */
uint32_t fy_ptx_shared_offset(const fy_ptx_entry_point *self, uint32_t symbol);

typedef struct fy_ptx_place {
    const fy_ptx_unit *unit; /* NULL for nowhere */
    uint32_t line;
} fy_ptx_place;

/* A function, or a global, constant or shared variable. */
typedef struct fy_ptx_symbol {
    char *name;
    fy_ptx_space space;
    bool defined;
    bool weak;
    bool address_taken;
    fy_ptx_place definition;
    fy_ptx_place first_use;
    fy_ptx_function *function;
    fy_ptx_entry_point *entry_point; /* made when first asked for */
    uint64_t reached_by; /* the latest walk to reach it; under the program's entry_point_lock */
    uint64_t size;
    uint32_t alignment;
    FY_PTX_LIST(fy_ptx_initializer) initializers;
    fy_ptx_region allocation;
    uint64_t address;
} fy_ptx_symbol;

/* Tags in a program's `names`. */
enum {
    FY_PTX_LINKED_NAME,  /* visible to all units */
    FY_PTX_PRIVATE_NAME, /* of one unit, but the host may look it up */
    FY_PTX_MNEMONIC
};

struct fy_ptx_program {
    fy_ptx_memory memory;
    fy_ptx_unit *units;
    size_t unit_count;
    FY_PTX_LIST(fy_ptx_symbol) symbols;
    FY_PTX_LIST(uint32_t) kernels;
    FY_PTX_LIST(fy_ptx_form *) forms;
    fy_ptx_table names; /* to 1 + an index in `symbols` or `forms` */
    size_t const_bytes;
    fy_ptx_heap *heap; /* if it calls malloc or free */
    fy_ptx_region heap_region;
    pthread_mutex_t entry_point_lock;
    uint64_t walks; /* over what a kernel may call, so far; under that lock */
};

FERRY_CHECKED ferry_status fy_ptx_parse(fy_ptx_program *program, fy_ptx_unit *unit,
                                        const char *text, size_t size);

/* Places and initialises the variables, and gives each use of a symbol its address. */
FERRY_CHECKED ferry_status fy_ptx_link(fy_ptx_program *program);

/* The form that a mnemonic spells, which the program keeps; NULL if there is none. */
FERRY_CHECKED ferry_status fy_ptx_intern_form(fy_ptx_program *program, const char *mnemonic,
                                              uint32_t length, const fy_ptx_form **out);

/* The symbol that the host knows by this name, or NULL. */
fy_ptx_symbol *fy_ptx_find_symbol(const fy_ptx_program *program, const char *name);

/* Whether a call's results and arguments fit the callee. */
bool fy_ptx_call_fits(const fy_ptx_function *callee, const fy_ptx_operand *call, size_t count);

/* A function that the driver supplies on a GPU. */
typedef struct fy_ptx_built_in {
    const char *name;
    const char *text;
    bool needs_heap;
} fy_ptx_built_in;

enum {
    FY_PTX_BUILT_INS = 4
};

extern const fy_ptx_built_in fy_ptx_built_ins[FY_PTX_BUILT_INS];

/* The operand that reads a special register such as %tid.x, if there is one. */
bool fy_ptx_find_special(const char *name, size_t length, fy_ptx_operand *out);

/* Whether the name is that of a real special register that is not supported. */
bool fy_ptx_is_refused_special(const char *name, size_t length);

/* %laneid. */
extern const fy_ptx_operand fy_ptx_lane_number;

static inline const fy_ptx_operand *fy_ptx_operands_of(const fy_ptx_function *function,
                                                       const fy_ptx_instruction *instruction)
{
    return instruction->operand_count ? function->operands.items + instruction->first_operand
                                      : NULL;
}

/* The `count` labels that an instruction may jump to. */
const fy_ptx_operand *fy_ptx_jumps_of(const fy_ptx_function *function, uint32_t index,
                                      uint32_t *count);

/* Whether any lane can go on to the next instruction in the text. */
bool fy_ptx_falls_through(const fy_ptx_instruction *instruction);

/* Gives the function another register, of so many bits. */
FERRY_CHECKED ferry_status fy_ptx_add_register(fy_ptx_function *function, unsigned bits,
                                               uint32_t *out);

void fy_ptx_function_free(fy_ptx_function *function);
void fy_ptx_entry_point_free(fy_ptx_entry_point *entry_point);

#endif
