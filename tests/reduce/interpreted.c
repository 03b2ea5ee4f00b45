/* The kernels' PTX under the interpreter, in any arrangement and cut into any number of launches.
 * It faults on any access outside the source's span, the results or the scratch memory, and on what
 * the deep checks find. */
#include "backend/cuda/reduce/launches.h"
#include "base/arithmetic.h"
#include "ptx/ptx.h"
#include "tests/reduce/cases.h"

extern const unsigned char fy_reduce_image[];

static fy_ptx_region regions[3];
static uint64_t state;
static int launches_of[FY_REDUCE_KERNELS], loadings_seen;

static bool find(void *unused, uint64_t address, fy_ptx_region *out)
{
    (void)unused;
    for (size_t i = 0; i < FY_COUNT(regions); i++) {
        *out = regions[i];
        if (address - out->base < out->size)
            return true;
    }
    return false;
}

static fy_ptx_program *load_kernels(void)
{
    uint64_t size; /* of the fat binary, after its 16-byte header */
    memcpy(&size, fy_reduce_image + 8, sizeof size);
    const char *text = memmem(fy_reduce_image + 16, size, ".version", strlen(".version"));
    ck_assert_ptr_nonnull(text);
    fy_ptx_program *program;
    CK_OK(fy_ptx_load(&(fy_ptx_source){"reduce", text, strlen(text)}, 1,
                      &(fy_ptx_memory){.find = find}, &program));
    return program;
}

static ferry_status interpret(void *program, fy_reduce_launch *launch)
{
    const fy_ptx_kernel *kernel;
    FERRY_TRY(fy_ptx_find_kernel(program, fy_reduce_names[launch->kernel], &kernel));
    launches_of[launch->kernel]++;
    if (launch->kernel != FY_MERGE_KERNEL)
        loadings_seen |= 1 << launch->parameters.reduce.loading;
    return fy_ptx_run(kernel, &(fy_ptx_launch){.grid = {launch->grid_x, launch->grid_y, 1},
                                               .block = {FY_REDUCE_THREADS, 1, 1},
                                               .parameters = &launch->parameters,
                                               .checks = FY_CHECK_ALL});
}

static fy_arrangement arrange_anyhow(const fy_reduction *plan, uint64_t src)
{
    fy_arrangement how = {.lanes_are_kept = random_below(&state, 2)};
    how.loading = fy_widest_loading(plan, src, how.lanes_are_kept);
    how.members_are_adjacent = random_below(&state, 2);
    /* With many columns, many members would make too many blocks to interpret. */
    how.members = 1 << random_below(&state, plan->kept.size > 16 ? 3 : 9);
    how.columns = FY_REDUCE_THREADS / how.members;
    how.columns -= (int)random_below(&state, 1 + how.columns / 4);
    how.slices = 1 + random_below(&state, 3);
    return how;
}

static fy_ptx_region poisoned(size_t size)
{
    unsigned char *bytes = memset(malloc(size), 0x7b, size);
    return (fy_ptx_region){(uintptr_t)bytes, size, bytes, true};
}

static void run_case(fy_ptx_program *program, const reduce_case *self, int64_t most)
{
    const fy_stretch span = fy_reduction_span(&self->plan);
    unsigned char *first = (unsigned char *)self->bytes + self->view.offset;
    fy_reduce_job job = {.src = (uintptr_t)first, .slices = 64, .plan = self->plan};
    regions[0] = (fy_ptx_region){(uintptr_t)(first + span.start), (size_t)(span.stop - span.start),
                                 first + span.start, false};
    regions[1] = poisoned(self->result_bytes);
    regions[2] = poisoned(fy_reduction_scratch(&job.plan, job.slices));
    job.dst = regions[1].base;
    job.scratch = regions[2].base;
    CK_OK(
        fy_reduce_launches(&job, &(fy_reduce_launcher){interpret, program, arrange_anyhow, most}));
    case_check(self, regions[1].bytes);
    free(regions[1].bytes);
    free(regions[2].bytes);
}

TEST(every_kernel_is_right_however_it_is_launched)
{
    fy_ptx_program *program = load_kernels();
    state = test_seed();
    for (int round = 0; round < 2 * OPERATIONS * FY_SCALAR_COUNT; round++) {
        reduce_case each = random_case(&state, FERRY_REDUCE_SUM + round % OPERATIONS,
                                       round / OPERATIONS % FY_SCALAR_COUNT, 1000);
        run_case(program, &each, random_below(&state, 3) ? FY_MOST_IN_A_LAUNCH : 200);
        case_free(&each);
    }

    /* This form is chosen only for means of 2^31 elements or more. */
    reduce_case mean = random_case(&state, FERRY_REDUCE_MEAN, FY_INT32, 1000);
    const fy_recipe wide = fy_recipe_for(FERRY_REDUCE_MEAN, FY_INT32, (int64_t)1 << 31);
    mean.plan.recipe.form = wide.form;
    mean.plan.recipe.form_number = wide.form_number;
    run_case(program, &mean, FY_MOST_IN_A_LAUNCH);
    case_free(&mean);

    fy_ptx_free(program);
    ck_assert_int_eq(loadings_seen, (2 << FY_LOAD_BYTES) - 1);
    for (int i = 0; i < FY_REDUCE_KERNELS; i++)
        ck_assert_msg(launches_of[i] > 0, "%s never ran", fy_reduce_names[i]);
}
