/*
 * The deep checks of FERRY_CHECK=all, as the interpreter calls them. They watch a launch: its grid,
 * and each of its workers, blocks and frames, then has a `watch`, and only then are these called.
 * Any of them may end the launch, and one that returns false has.
 */
#ifndef FY_PTX_CHECK_H
#define FY_PTX_CHECK_H

#include "ptx/run/machine.h"

FERRY_CHECKED ferry_status fy_ptx_watch_grid(fy_ptx_grid *grid);

/* After the workers have ended. It may give the launch a fault, or another one. */
void fy_ptx_unwatch_grid(fy_ptx_grid *grid);

void fy_ptx_watch_worker(fy_ptx_worker *worker);
void fy_ptx_unwatch_worker(fy_ptx_worker *worker);

/* Each time that it starts. */
void fy_ptx_watch_block(fy_ptx_block *block);
void fy_ptx_unwatch_block(fy_ptx_block *block);

/* Each time that it is pushed. The frame's watch is one block from the heap. */
bool fy_ptx_watch_frame(fy_ptx_warp *warp, fy_ptx_frame *frame);

/* Takes the place of fy_ptx_step(). */
void fy_ptx_watch_step(fy_ptx_warp *warp, fy_ptx_path *path);

/* The lanes have been given local memory from `start` up to `end`. */
bool fy_ptx_watch_local(fy_ptx_warp *warp, uint32_t lanes, size_t start, size_t end);

/* An argument or a result goes from the running frame to `frame`. */
void fy_ptx_watch_pass(fy_ptx_warp *warp, fy_ptx_frame *frame, const fy_ptx_operand *to,
                       const fy_ptx_operand *from, uint32_t mask);

/* The lanes in `released` are about to get the results of a shuffle, a vote or the like. */
void fy_ptx_watch_collective(fy_ptx_warp *warp);

/* A warp has arrived at a barrier, and the barrier is about to let its warps go. */
void fy_ptx_watch_arrival(fy_ptx_warp *warp, unsigned number);
void fy_ptx_watch_barrier(fy_ptx_block *block, unsigned number);

/* A lane prints the `size` bytes at a generic address. */
void fy_ptx_watch_peek(fy_ptx_warp *warp, unsigned lane, uint64_t address, unsigned size);

#endif
