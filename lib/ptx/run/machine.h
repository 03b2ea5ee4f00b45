/*
 * A running launch. Workers take blocks, and give the warps of a block turns. A warp runs an
 * instruction for all the lanes of one path at a time: a path is the lanes that are at the same
 * place in the same call.
 */
#ifndef FY_PTX_MACHINE_H
#define FY_PTX_MACHINE_H

#include <stdatomic.h>

#include "base/arithmetic.h"
#include "base/error.h"
#include "ptx/prelude/context.h"
#include "ptx/program.h"

enum {
    FY_PTX_BARRIERS = 16,
    FY_PTX_CACHED_REGIONS = 8
};

/* Where a cooperative launch finds its fy_ptx_workspace. */
#define FY_PTX_WORKSPACE UINT64_C(0xFFFB000000000000)

/* The shared memory that the driver sets aside for the toolkit's headers. It lies apart, so that an
 * index just outside the kernel's own is still a fault. */
enum {
    FY_PTX_RESERVED_SHARED = 8 << 20,
    FY_PTX_RESERVED_SHARED_BYTES = 1024
};

#define FY_PTX_FRESH_SHARE ((fy_ptx_share){.patience = FY_PTX_PATIENCE})

/* A vector that lies across two lines of the cache takes far longer to load. */
enum {
    FY_PTX_VECTOR_ALIGNMENT = 64
};

static inline unsigned char *fy_ptx_align_for_vectors(unsigned char *bytes)
{
    return bytes + (-(uintptr_t)bytes & (FY_PTX_VECTOR_ALIGNMENT - 1));
}

typedef uint64_t fy_ptx_lanes[FY_PTX_LANES];

/* The state of the deep checks, where a launch has them: see check/check.h. */
typedef struct fy_ptx_grid_watch fy_ptx_grid_watch;
typedef struct fy_ptx_worker_watch fy_ptx_worker_watch;
typedef struct fy_ptx_block_watch fy_ptx_block_watch;
typedef struct fy_ptx_frame_watch fy_ptx_frame_watch;

/* A frame's registers as compiled code has them: see compiled.h. */
typedef struct fy_ptx_state {
    const fy_ptx_plan *plan; /* by which `bytes` is laid out, or NULL */
    unsigned char *bytes;
    uint32_t lanes; /* those whose registers are here, and not in the rows */
    uint32_t lent_lanes;
    const fy_ptx_instruction *lent_to; /* the instruction whose results those have in the rows */
    unsigned char *allocation;
    size_t capacity;
} fy_ptx_state;

/* One call, made by several lanes together. */
typedef struct fy_ptx_frame {
    struct fy_ptx_frame *caller; /* or the next spare frame */
    const fy_ptx_instruction *call;
    const fy_ptx_function *function;
    uint32_t lanes; /* that have yet to return */
    uint32_t depth;
    uint32_t local_base;
    uint32_t local_end;
    uint32_t stacked_registers; /* with those of the callers */
    uint32_t capacity;
    fy_ptx_state state;
    fy_ptx_frame_watch *watch;
    fy_ptx_lanes registers[]; /* the rows */
} fy_ptx_frame;

typedef enum fy_ptx_path_state {
    FY_PTX_READY,
    FY_PTX_YIELDED,     /* until the warp's next turn */
    FY_PTX_COLLECTING,  /* waits for the other lanes of a shuffle, vote or the like */
    FY_PTX_APPROACHING, /* waits at a barrier for the rest of its warp */
    FY_PTX_HELD         /* waits at a barrier for other warps */
} fy_ptx_path_state;

typedef struct fy_ptx_path {
    fy_ptx_frame *frame;
    const fy_ptx_instruction *next; /* a waiting path is stopped in the one before */
    uint32_t lanes;
    fy_ptx_path_state state;
    unsigned barrier;
    unsigned barrier_warps; /* 0 for all */
} fy_ptx_path;

typedef struct fy_ptx_barrier {
    unsigned arrived; /* warps */
    unsigned expected;
    unsigned voters; /* threads, for bar.red */
    unsigned votes;
} fy_ptx_barrier;

typedef struct fy_ptx_block fy_ptx_block;

struct fy_ptx_warp {
    fy_ptx_block *block;
    fy_ptx_frame *frame; /* of the running path */
    fy_ptx_path *path;
    const fy_ptx_instruction *instruction;
    bool interrupted; /* the paths have changed, so the warp chooses again */
    bool started;
    bool has_overtaken; /* some lanes have gone on while others were in a loop that gave way */
    unsigned interpreted_apart; /* instructions, since compiled code last took lanes */
    fy_ptx_share share;
    unsigned index;
    uint32_t live;
    unsigned path_count;
    fy_ptx_path paths[FY_PTX_LANES];
    unsigned char *local; /* each lane's stack */
    size_t local_stride;
    uint16_t thread[3][FY_PTX_LANES];
    fy_ptx_lanes offered;            /* what each waiting lane brought */
    uint32_t members[FY_PTX_LANES];  /* the lanes that it named */
    uint32_t partners[FY_PTX_LANES]; /* those of them that came */
    uint32_t released;               /* the lanes that go on together */
};

/* The layout that cooperative_groups expects. */
typedef struct fy_ptx_workspace {
    _Alignas(16) uint32_t size;
    uint32_t barrier;
} fy_ptx_workspace;

typedef struct fy_ptx_grid {
    const fy_ptx_entry_point *entry;
    const fy_ptx_launch *launch;
    unsigned char *parameters;
    uint64_t serial;
    uint64_t block_count;
    unsigned block_threads;
    size_t shared_bytes;
    uint64_t blocks_to_claim;
    fy_ptx_grid_watch *watch;
    _Alignas(64) _Atomic uint64_t next_block; /* apart from what the workers only read */
    _Atomic uint64_t turns;
    atomic_uint extra_blocks; /* resident beyond one for each worker */
    atomic_uint fence;
    fy_ptx_variant *variant; /* NULL if the launch is to be interpreted */
    _Atomic(const fy_ptx_build *) used_build;

    fy_ptx_workspace workspace;
    _Atomic uint64_t workspace_changes;
    pthread_mutex_t lock;   /* for the three below */
    uint64_t stalled_since; /* a value of workspace_changes */
    uint64_t stalled_blocks;
    uint64_t finished_blocks;

    _Alignas(64) atomic_bool failed; /* whoever sets it writes the two below */
    ferry_status status;
    char *message;
} fy_ptx_grid;

typedef struct fy_ptx_worker {
    fy_ptx_grid *grid;
    fy_ptx_frame *spare_frames;
    fy_ptx_region regions[FY_PTX_CACHED_REGIONS];
    unsigned next_region;
    bool failed;
    const fy_ptx_build *build; /* and its context; NULL while all is interpreted */
    fy_ptx_context *context;
    uint64_t interpreted; /* instructions, since it last reported them */
    fy_ptx_worker_watch *watch;
} fy_ptx_worker;

struct fy_ptx_block {
    fy_ptx_block *next;
    fy_ptx_worker *worker;
    fy_ptx_grid *grid;
    uint64_t index; /* in the grid */
    unsigned position[3];
    unsigned char *shared;
    fy_ptx_block_watch *watch;
    _Alignas(16) unsigned char reserved_shared[FY_PTX_RESERVED_SHARED_BYTES];
    unsigned warp_count;
    unsigned live_warps;
    unsigned events;          /* of this turn */
    uint32_t barriers_in_use; /* a bit for each at which a warp has arrived */
    fy_ptx_barrier barriers[FY_PTX_BARRIERS];
    fy_ptx_warp warps[];
};

/* What happened in a turn. */
enum {
    FY_PTX_WORKED = 1, /* anything but polling the grid's barrier */
    FY_PTX_YIELD = 2,
    FY_PTX_SPUN = 4 /* a loop that polls memory gave way */
};

/* Blocks (block.c). */

fy_ptx_block *fy_ptx_block_new(fy_ptx_worker *worker);
void fy_ptx_block_start(fy_ptx_block *block, uint64_t index);
void fy_ptx_block_free(fy_ptx_block *block);

/* Runs until the block ends, fails or has a loop that gives way. Returns its `events`. */
unsigned fy_ptx_block_turn(fy_ptx_block *block);

/* Paths (warp.c). */

/* Left until the warp's first turn, so that it can reuse the registers of one that has ended. False
 * if it has ended the launch. */
bool fy_ptx_start_warp(fy_ptx_warp *warp);

void fy_ptx_warp_turn(fy_ptx_warp *warp);

/* Takes in the ready paths that are at the same place, and returns the rank of the nearest other
 * one. */
uint32_t fy_ptx_join_paths(fy_ptx_warp *warp, fy_ptx_path *chosen);

/* Of the paths in this state, the one with the lowest lane; or NULL. */
const fy_ptx_path *fy_ptx_first_path(const fy_ptx_warp *warp, fy_ptx_path_state state);

/* The path of just these lanes of `path`, and interrupts the warp. */
fy_ptx_path *fy_ptx_split(fy_ptx_warp *warp, fy_ptx_path *path, uint32_t lanes);

/* Sends lanes of the running path to an instruction of the same function. */
void fy_ptx_jump_to(fy_ptx_warp *warp, uint32_t lanes, uint64_t target);

/* Counts a loop's round or a call of the path, which gives way if the warp has had its share. */
void fy_ptx_spend_patience(fy_ptx_warp *warp, fy_ptx_path *path);

/* Notes that the warp may be waiting for another thread to write `location`, which may be NULL. */
void fy_ptx_note_poll(fy_ptx_warp *warp, const void *location);

/* Lets a waiting path write its result and go on. */
void fy_ptx_resume(fy_ptx_warp *warp, fy_ptx_path *path);

void fy_ptx_exit_lanes(fy_ptx_warp *warp, uint32_t lanes);

/* Release whoever no longer has anyone to wait for. */
void fy_ptx_settle_collectives(fy_ptx_warp *warp);
void fy_ptx_settle_barriers(fy_ptx_warp *warp);

/* Frames (frames.c). Those that can fail end the launch. */

fy_ptx_frame *fy_ptx_push_frame(fy_ptx_warp *warp, fy_ptx_frame *caller,
                                const fy_ptx_function *function, uint32_t lanes);
void fy_ptx_frame_free(fy_ptx_frame *frame);

/* Gives the lanes local memory from `start` up to `end`. */
bool fy_ptx_reserve_local(fy_ptx_warp *warp, uint32_t lanes, uint64_t start, uint64_t end);

/* Takes lanes out of `frame` and its callers, as far as `kept`, which may be NULL. */
void fy_ptx_leave_frames(fy_ptx_warp *warp, fy_ptx_frame *frame, const fy_ptx_frame *kept,
                         uint32_t lanes);

/* Operands (values.c, special.c). */

const uint64_t *fy_ptx_materialize(const fy_ptx_warp *warp, const fy_ptx_operand *operand,
                                   uint64_t *scratch);
void fy_ptx_read_special(const fy_ptx_warp *warp, const fy_ptx_operand *operand, uint64_t *out);

/* The operand in each lane. `scratch` holds it unless a register does. */
static inline const uint64_t *fy_ptx_read(const fy_ptx_warp *warp, const fy_ptx_operand *operand,
                                          uint64_t *scratch)
{
    if (operand->kind == FY_PTX_REGISTER)
        return warp->frame->registers[operand->index];
    return fy_ptx_materialize(warp, operand, scratch);
}

static inline uint64_t *fy_ptx_written(const fy_ptx_warp *warp, const fy_ptx_operand *operand)
{
    return warp->frame->registers[operand->index];
}

/* The value of a constant, or the address of a variable or function. */
static inline uint64_t fy_ptx_uniform(const fy_ptx_warp *warp, const fy_ptx_operand *operand)
{
    if (operand->kind == FY_PTX_IN_FRAME)
        return warp->frame->local_base + operand->value;
    if (operand->kind == FY_PTX_IN_SHARED)
        return fy_ptx_shared_offset(warp->block->grid->entry, operand->index) + operand->value;
    return operand->value;
}

static inline const fy_ptx_operand *fy_ptx_operands(const fy_ptx_frame *frame,
                                                    const fy_ptx_instruction *instruction)
{
    return fy_ptx_operands_of(frame->function, instruction);
}

/* The lanes in which a predicate holds. */
uint32_t fy_ptx_ballot(const uint64_t *predicate);

void fy_ptx_broadcast(uint64_t *destination, uint64_t value, uint32_t mask);

void fy_ptx_apply(const fy_ptx_warp *warp, const fy_ptx_form *form, fy_ptx_compute *compute,
                  uint64_t *result, const fy_ptx_operand *sources, unsigned count, uint32_t mask);

/* Runs the warp's instruction, whose row has no `execute`. */
void fy_ptx_run_pure(const fy_ptx_warp *warp, const fy_ptx_form *form,
                     const fy_ptx_operand *operands, uint32_t mask);

/* Sets the host's rounding mode. */
void fy_ptx_round_toward(fy_ptx_rounding rounding);

/* Interprets the next instruction of the warp's running path. */
static inline void fy_ptx_step(fy_ptx_warp *warp, fy_ptx_path *path)
{
    const fy_ptx_frame *frame = path->frame;
    const fy_ptx_instruction *instruction = path->next++;
    uint32_t mask = path->lanes;
    if (instruction->guard) {
        uint32_t holds = fy_ptx_ballot(frame->registers[instruction->guard]);
        mask &= instruction->guard_negated ? ~holds : holds;
        if (!mask)
            return;
    }
    const fy_ptx_form *form = instruction->form;
    const fy_ptx_operand *operands = fy_ptx_operands(frame, instruction);
    warp->instruction = instruction;
    if (form->row->execute)
        form->row->execute(warp, form, operands, mask);
    else
        fy_ptx_run_pure(warp, form, operands, mask);
}

/* Memory (access.c). */

/* A range of addresses that belong together. */
typedef struct fy_ptx_area {
    fy_ptx_region region;
    size_t lane_stride;
    const char *name; /* NULL for an allocation */
} fy_ptx_area;

/* The area that the address belongs to or has overrun; an empty one if there is none. */
fy_ptx_area fy_ptx_open_area(const fy_ptx_warp *warp, fy_ptx_space space, uint64_t address);

typedef struct fy_ptx_access {
    fy_ptx_space space;
    unsigned size;        /* a power of two */
    unsigned unused_tail; /* bytes at its end, which need not exist */
    bool writes;
    unsigned char *bytes[FY_PTX_LANES]; /* the result, by lane */
} fy_ptx_access;

static inline unsigned fy_ptx_unused_tail(const fy_ptx_instruction *instruction, unsigned size)
{
    unsigned tail = 0;
    while (tail + 1 < size && size <= 32 && instruction->unused_bytes >> (size - 1 - tail) & 1)
        tail++;
    return tail;
}

/* The offsets in the area at which the access may start are those below this. */
static inline uint64_t fy_ptx_offset_limit(const fy_ptx_area *in, const fy_ptx_access *access)
{
    const unsigned size = access->size - access->unused_tail;
    const bool usable = in->region.size >= size && (in->region.writable || !access->writes);
    return usable ? in->region.size - size + 1 : 0;
}

/* Finds where the address operand points in each lane. A bad address ends the launch. */
bool fy_ptx_locate(fy_ptx_warp *warp, const fy_ptx_operand *address, uint32_t mask,
                   fy_ptx_access *access);

/* Reads one lane's `size` bytes at a generic address, under the same checks. */
bool fy_ptx_peek(fy_ptx_warp *warp, unsigned lane, uint64_t address, unsigned size, uint64_t *out);

/* Faults (fault.c). The first one ends the launch. */

/* True if it is the first. */
bool fy_ptx_fault(fy_ptx_warp *warp, unsigned lane, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));

/* Only writes what that would say, in FY_MESSAGE_SIZE bytes. */
void fy_ptx_describe_fault(const fy_ptx_warp *warp, unsigned lane, const char *cause, char *message)
    __attribute__((cold));

/* The same for a path that is not running. */
void fy_ptx_blame(fy_ptx_warp *warp, const fy_ptx_path *path, const char *cause)
    __attribute__((cold));

/* After an allocation has failed. */
void fy_ptx_fail_for_memory(fy_ptx_worker *worker) __attribute__((cold));

/* Explains why none of a block's threads can go on. */
void fy_ptx_report_deadlock(fy_ptx_block *block) __attribute__((cold));

#endif
