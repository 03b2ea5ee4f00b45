/* A kernel that shows whether memory was handed out twice. */
#ifndef TESTS_DRIVER_STAMPS_H
#define TESTS_DRIVER_STAMPS_H

#include "tests/driver/common.h"

/* move_byte(to, from) copies a byte; with a NULL `from` it stores the low byte of `value`. */
static inline ferry_function *new_byte_mover(void)
{
    FERRY_AUTO ferry_module *module = NULL;
    ferry_function *function = NULL;
    CK_OK(ferry_create_module_ptx(
        NULL,
        ".version 7.0\n.target sm_75\n.address_size 64\n"
        ".visible .entry move_byte(.param .u64 to, .param .u64 from, .param .u32 value) {\n"
        ".reg .b64 t, f; .reg .b32 v; .reg .pred p;\n"
        "ld.param.u64 t, [to]; ld.param.u64 f, [from]; ld.param.u32 v, [value];\n"
        "setp.ne.u64 p, f, 0; @p ld.volatile.u8 v, [f]; st.volatile.u8 [t], v; ret; }",
        &module));
    CK_OK(ferry_module_get_function(module, "move_byte", &function));
    return function;
}

/* By raw addresses, as another library would. */
static inline void store_byte(ferry_function *mover, void *to, int value, ferry_stream *stream)
{
    CK_OK(FERRY_LAUNCH(mover, FERRY_GRID(1, 1, .stream = stream), to, (void *)NULL, value));
}

static inline void copy_byte(ferry_function *mover, void *to, void *from, ferry_stream *stream)
{
    CK_OK(FERRY_LAUNCH(mover, FERRY_GRID(1, 1, .stream = stream), to, from, 0));
}

#endif
