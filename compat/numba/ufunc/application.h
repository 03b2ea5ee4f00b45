/* One call of a ufunc or a reducer, and its steps in the order in which they are taken. */
#ifndef FY_APPLICATION_H
#define FY_APPLICATION_H

#include "array/array.h"
#include "compat/numba/binding.h"
#include "compat/numba/ufunc/ufunc.h"

/* These are variables so that tests can reach every path with small arrays. */
typedef struct fy_ufunc_tuning {
    int64_t chunk_bytes;    /* of all the buffers of one chunk */
    int64_t spread_until;   /* the most elements that get a thread each */
    int64_t most_positions; /* of one strided launch; its divisions are exact below 2^31 */
} fy_ufunc_tuning;

extern fy_ufunc_tuning fy_ufunc_limits;

typedef struct fy_ufunc_operand {
    ferry_array *array; /* held; NULL for a number, and for a result that is yet to be made */
    unsigned char number[FY_WIDEST_NUMBER];
    bool given;    /* a result that the caller supplied */
    bool buffered; /* the kernels cannot use it where it lies */
} fy_ufunc_operand;

/* All or a part of the operands, in memory that the kernels can use. */
typedef struct fy_piece {
    ferry_stream *stream;
    const fy_storage *storages[FY_MOST_OPERANDS]; /* NULL for a number */
    const int64_t *core_strides[FY_MOST_OPERANDS];
    fy_joint_plan plan; /* over the axes outside the cores */
} fy_piece;

typedef struct fy_application {
    const ferry_kernel *kernel;
    const fy_ufunc *ufunc;
    const fy_ufunc_loop *loop;
    const ferry_value *inputs;
    int ninputs, noperands; /* a reducer has only its vector */
    ferry_context *context; /* kept by the stream */
    ferry_stream *stream;   /* the caller's, or the default one */
    bool may_return_early;  /* there is a stream, or a recording */
    bool in_graph;          /* known only where some operand is on the host */
    fy_ufunc_operand operands[FY_MOST_OPERANDS];
    fy_piece whole;
    ferry_arg parameters[]; /* room for any launch's */
} fy_application;

/* The last axes of an operand that is an array. A reducer's vector has none. */
static inline fy_axes fy_operand_core(const fy_application *self, int operand)
{
    fy_axes all = fy_array_axes(self->operands[operand].array);
    int ndim = self->ufunc->sort == FY_REDUCER ? 0 : fy_core_ndim(self->ufunc, operand);
    return (fy_axes){ndim, all.shape + all.ndim - ndim, all.strides + all.ndim - ndim};
}

/* The bytes in which a kernel counts an operand's steps: a whole core, if that has to be dense. */
static inline int64_t fy_operand_unit(const fy_application *self, int operand)
{
    const fy_slot *slot = &self->loop->slots[operand];
    fy_axes core = fy_operand_core(self, operand);
    int64_t items =
        slot->place->needs & FERRY_C_CONTIGUOUS ? fy_shape_size(core.ndim, core.shape) : 1;
    return (int64_t)slot->dtype->itemsize * (items ? items : 1);
}

static inline bool fy_array_is_pageable(const ferry_array *self)
{
    return self->storage.borrowed || !self->storage.memory ||
           self->storage.memory->block->kind == FERRY_MEMORY_PAGEABLE;
}

/* The address of the first element on the host, or NULL if it has none there. */
static inline char *fy_array_host(const ferry_array *self)
{
    const fy_storage *storage = &self->storage;
    char *start =
        storage->borrowed || !storage->memory ? storage->borrowed : fy_memory_host(storage->memory);
    return start ? start + storage->offset : NULL;
}

/* Sets `loop` from the inputs, and converts the numbers among them. */
FERRY_CHECKED ferry_status fy_ufunc_choose_loop(fy_application *self);

/* Refuses an array that cannot take a result of this dtype. */
FERRY_CHECKED ferry_status fy_ufunc_check_result(const fy_application *self, int position,
                                                 const ferry_array *array,
                                                 const ferry_dtype *dtype);

/* Checks the operands' shapes, and gives that to which the axes outside their cores broadcast. */
FERRY_CHECKED ferry_status fy_ufunc_broadcast(const fy_application *self, fy_layout *outer);

/* Gives the whole's plan that shape, and the strides of the operands as they are now. */
void fy_ufunc_plan(fy_application *self, const fy_layout *outer);

/* The layout of a new result, in the order of the axes that the plan's arrays agree on. */
FERRY_CHECKED ferry_status fy_ufunc_lay_out_result(const fy_application *self, int operand,
                                                   fy_layout *out);

/* Whether writing the result, by the plan, could change what is yet to be read of the input. */
bool fy_ufunc_clobbers(const fy_application *self, int result, int input);

typedef ferry_status fy_piece_runner(fy_application *self, fy_piece *piece, void *state);

/* Reduces the whole's plan, marks the operands that need buffers, and counts the pieces. */
int64_t fy_ufunc_divide(fy_application *self);

/* Runs those pieces in order. The stream then follows them all, and the stream rule is kept. */
FERRY_CHECKED ferry_status fy_ufunc_run_pieces(fy_application *self, fy_piece_runner *run,
                                               void *state);

/* The runner of a ufunc. */
FERRY_CHECKED ferry_status fy_ufunc_launch(fy_application *self, fy_piece *piece, void *state);

/* Reduces the vector into an element that the kernels can write. `initial` may be NULL. */
FERRY_CHECKED ferry_status fy_reducer_fold(fy_application *self, const unsigned char *initial,
                                           const fy_storage *target);

/* A launch's parameters are put in turn, and then it is made. */
fy_binding fy_ufunc_start_launch(fy_application *self, const fy_overload *overload);
FERRY_CHECKED ferry_status fy_ufunc_finish_launch(fy_application *self, fy_overload *overload,
                                                  int64_t blocks, int64_t threads,
                                                  ferry_stream *stream);

static inline void fy_put_integer(fy_binding *binding, int64_t value)
{
    *binding->next++ = ferry_arg_integer((uint64_t)value, sizeof value);
}

#endif
