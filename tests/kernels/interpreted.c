/* The kernels' PTX under the interpreter, which faults on any access outside an operand's span. */
#include "ptx/ptx.h"
#include "tests/kernels/cases.h"

static bool find(void *state, uint64_t address, fy_ptx_region *out)
{
    strided_case *self = state;
    const case_operand *operands[] = {&self->src, &self->dst};
    for (int i = 0; i < 2; i++) {
        unsigned char *start = operands[i]->bytes + operands[i]->lead;
        *out =
            (fy_ptx_region){(uintptr_t)start, operands[i]->size - operands[i]->lead, start, i == 1};
        if (address - out->base < out->size)
            return true;
    }
    return false;
}

/* The image starts with a 16-byte header, whose second half counts the bytes after it. */
static fy_ptx_source embedded_ptx(void)
{
    uint64_t size;
    memcpy(&size, fy_strided_image + 8, sizeof size);
    const char *image = (const char *)fy_strided_image + 16;
    const char *text = memmem(image, size, ".version", strlen(".version"));
    ck_assert_ptr_nonnull(text);
    return (fy_ptx_source){"kernels", text, size - (size_t)(text - image)};
}

TEST(each_kernel_stays_within_its_operands_and_passes_the_deep_checks)
{
    strided_case self;
    fy_ptx_source source = embedded_ptx();
    fy_ptx_program *program;
    CK_OK(fy_ptx_load(&source, 1, &(fy_ptx_memory){.self = &self, .find = find}, &program));

    for (int index = 0; index < FY_STRIDED_KERNELS; index++) {
        const fy_ptx_kernel *kernel;
        CK_OK(fy_ptx_find_kernel(program, fy_strided_names[index], &kernel));
        int count = index >= FY_STRIDED_CAST_WALK ? CASE_PAIRS : 16;
        for (int number = 0; number < count; number++) {
            self = case_for_kernel(index, number, 1);
            fy_strided_launch launch =
                case_launch(&self, (uintptr_t)self.dst.bytes, (uintptr_t)self.src.bytes);
            CK_OK(fy_ptx_run(kernel, &(fy_ptx_launch){.grid = {launch.grid, 1, 1},
                                                      .block = {launch.block, 1, 1},
                                                      .dynamic_shared = launch.shared_bytes,
                                                      .parameters = &launch.parameters,
                                                      .checks = FY_CHECK_ALL}));
            case_check(&self, self.dst.bytes, number);
            case_free(&self);
        }
    }
    fy_ptx_free(program);
}
