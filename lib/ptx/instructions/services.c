/* The instructions that only the interpreter itself may use, and the functions that the driver
 * supplies on a GPU. These are PTX around such an instruction, and are linked and called like any
 * other. */
#include <inttypes.h>

#include "ptx/instructions/print.h"

#define HEADER ".version 7.0 .target sm_70 .address_size 64 .weak .func "

const fy_ptx_built_in fy_ptx_built_ins[FY_PTX_BUILT_INS] = {
    {"vprintf",
     HEADER "(.reg .b32 count) vprintf(.reg .b64 format, .reg .b64 values)"
            "{ $print count, format, values; }",
     false},
    {"__assertfail",
     HEADER "__assertfail(.reg .b64 test, .reg .b64 file, .reg .b32 line,"
            "             .reg .b64 function, .reg .b64 character_size)"
            "{ $fail test, file, line, function; }",
     false},
    {"malloc", HEADER "(.reg .b64 block) malloc(.reg .b64 size) { $malloc.b64 block, size; }",
     true},
    {"free", HEADER "free(.reg .b64 block) { $free block; }", true},
};

static void print(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                  uint32_t mask)
{
    (void)form;
    fy_ptx_lanes scratch[2];
    const uint64_t *formats = fy_ptx_read(warp, &operands[1], scratch[0]);
    const uint64_t *values = fy_ptx_read(warp, &operands[2], scratch[1]);
    FY_PTX_EACH_LANE (lane, mask) {
        int count;
        if (!fy_ptx_print(warp, lane, formats[lane], values[lane], &count))
            return;
        fy_ptx_written(warp, operands)[lane] = (uint64_t)count;
    }
}

static void fail(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                 uint32_t mask)
{
    (void)form;
    unsigned lane = fy_ptx_first_lane(mask);
    fy_ptx_lanes scratch;
    uint64_t arguments[4];
    for (size_t i = 0; i < FY_COUNT(arguments); i++)
        arguments[i] = fy_ptx_read(warp, &operands[i], scratch)[lane];
    FY_AUTO_FREE char *test = fy_ptx_read_string(warp, lane, arguments[0], 1000);
    FY_AUTO_FREE char *file = test ? fy_ptx_read_string(warp, lane, arguments[1], 1000) : NULL;
    FY_AUTO_FREE char *function = file ? fy_ptx_read_string(warp, lane, arguments[3], 1000) : NULL;
    if (function)
        fy_ptx_fault(warp, lane, "assertion `%s` failed at %s:%u, in %s", test, file,
                     (unsigned)arguments[2], function);
}

static void take_block(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                       uint32_t mask)
{
    (void)form;
    const fy_ptx_program *program = warp->block->grid->entry->program;
    fy_ptx_lanes scratch;
    const uint64_t *sizes = fy_ptx_read(warp, &operands[1], scratch);
    FY_PTX_EACH_LANE (lane, mask) {
        uint64_t offset;
        bool taken = fy_ptx_heap_take(program->heap, sizes[lane], &offset);
        fy_ptx_written(warp, operands)[lane] = taken ? program->heap_region.base + offset : 0;
    }
}

static void give_back_block(fy_ptx_warp *warp, const fy_ptx_form *form,
                            const fy_ptx_operand *operands, uint32_t mask)
{
    (void)form;
    const fy_ptx_program *program = warp->block->grid->entry->program;
    fy_ptx_lanes scratch;
    const uint64_t *blocks = fy_ptx_read(warp, operands, scratch);
    FY_PTX_EACH_LANE (lane, mask)
        if (blocks[lane] &&
            !fy_ptx_heap_give_back(program->heap, blocks[lane] - program->heap_region.base))
            fy_ptx_fault(warp, lane, "address 0x%" PRIx64 " is not from malloc, or has been freed",
                         blocks[lane]);
}

const fy_ptx_row fy_ptx_service_rows[] = {
    {"$print", "", "rhh", .execute = print},
    {"$fail", "", "hhuh", .execute = fail},
    {"$malloc", "b64", "da", .execute = take_block},
    {"$free", "", "h", .execute = give_back_block},
    {0},
};
