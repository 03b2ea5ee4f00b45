/* The functions that the driver supplies on a GPU. Each is PTX around an instruction that only
 * these functions may use, so that they are linked and called like any other. */
#include "backend/cpu/ptx/instructions/print.h"

#define HEADER ".version 7.0 .target sm_70 .address_size 64 "

const char *fy_ptx_built_in(const char *name)
{
    if (strcmp(name, "vprintf") == 0)
        return HEADER ".weak .func (.reg .b32 count) vprintf(.reg .b64 format, .reg .b64 values)"
                      "{ print count, format, values; }";
    if (strcmp(name, "__assertfail") == 0)
        return HEADER ".weak .func __assertfail(.reg .b64 test, .reg .b64 file, .reg .b32 line,"
                      "                         .reg .b64 function, .reg .b64 character_size)"
                      "{ fail test, file, line, function; }";
    return NULL;
}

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

const fy_ptx_row fy_ptx_service_rows[] = {
    {"print", "", "rhh", .execute = print},
    {"fail", "", "hhuh", .execute = fail},
    {0},
};
