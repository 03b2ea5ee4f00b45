/*
 * Running a warp in compiled code. The paths stay the truth about where each lane is. Compiled code
 * takes all the ready paths of one frame, runs until it needs the interpreter, and gives them back.
 *
 * A lane's registers are either in the frame's rows, where the interpreter has them, or in its
 * state, in the form that the plan gives. They move only when the other needs them.
 */
#ifndef FY_PTX_COMPILED_H
#define FY_PTX_COMPILED_H

#include "ptx/compile/builds.h"
#include "ptx/run/machine.h"

/* adopt.c */

/* Adds what the worker has interpreted to the kernel's debt. */
void fy_ptx_report_debt(fy_ptx_worker *worker);

/* The same, and then takes up the kernel's newest build. */
void fy_ptx_catch_up(fy_ptx_worker *worker);

/* compiled.c */

/* Runs a path that has been chosen, in compiled code if it can. The worker has a build. */
void fy_ptx_run_compiled(fy_ptx_warp *warp, fy_ptx_path *path);

/* A short cut for the commonest turn of a warp, in which all its lanes go from one barrier to the
 * next. True if the turn is over. The worker has a build, and the warp has a path. */
bool fy_ptx_run_to_barrier(fy_ptx_warp *warp);

/* Starts a warp in compiled code, and may run it to its end. */
void fy_ptx_start_compiled(fy_ptx_warp *warp);

/* state.c */

/* Gives the frame a state for this plan, with no lanes in it.
 * False if that has ended the launch. */
bool fy_ptx_prepare_state(fy_ptx_worker *worker, fy_ptx_frame *frame, const fy_ptx_plan *plan);

/* Moves the registers of ready paths of the frame to its state. If they do not have the shapes that
 * were planned, it returns the first that does not, and otherwise FY_PTX_NONE. */
uint32_t fy_ptx_move_to_state(const fy_ptx_warp *warp, fy_ptx_frame *frame, uint32_t lanes);

/* Moves all lanes of the state back to the rows. */
void fy_ptx_move_to_rows(const fy_ptx_warp *warp, fy_ptx_frame *frame);

/* Copies to the rows just what one instruction needs, and later its results back again. */
void fy_ptx_lend_operands(fy_ptx_frame *frame, const fy_ptx_instruction *instruction,
                          uint32_t lanes);
void fy_ptx_take_back_results(fy_ptx_frame *frame);

static inline void *fy_ptx_array_in(const fy_ptx_state *state, fy_ptx_store store)
{
    return state->bytes + state->plan->offsets[store];
}

static inline uint32_t fy_ptx_index_of(const fy_ptx_plan *plan,
                                       const fy_ptx_instruction *instruction)
{
    return (uint32_t)(instruction - plan->function->code.items);
}

/* services.c */

extern const fy_ptx_services fy_ptx_library_services;

#endif
