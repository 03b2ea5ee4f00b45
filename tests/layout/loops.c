/* The host loops, against the naive one. */
#include <pthread.h>
#include <stdlib.h>

#include "base/arithmetic.h"
#include "layout/loops/loops.h"
#include "tests/layout/layouts.h"

static void check_trial(uint64_t *state, const trial *self, fy_caching how)
{
    char *src = trial_source(state, self), *got = random_buffer(state, self->dst.size);
    char *expected = memcpy(malloc(self->dst.size), got, self->dst.size);
    trial_run_naively(self, expected, src);

    fy_plan plan;
    fy_plan_make(&plan, self->purpose, self->ndim, self->shape, self->dst.strides,
                 self->src.strides, self->dst.item);
    char *to = got + self->dst.offset, *from = src + self->src.offset;
    if (self->purpose == FY_TO_FILL)
        fy_loop_fill(to, from, (size_t)self->src.item, &plan);
    else if (self->purpose == FY_TO_CAST)
        fy_loop_convert(to, self->dst.type, from, self->src.type, &plan);
    else if (how != FY_THROUGH_CACHE)
        fy_loop_copy_piece(to, from, &plan, how);
    else
        fy_loop_copy(to, from, &plan);
    trial_compare(self, got, expected, self->dst.size);
    free(expected);
    free(got);
    free(src);
}

static void check_trials(fy_purpose purpose, int count, int64_t bytes, fy_caching how)
{
    uint64_t state = test_seed();
    for (int i = 0; i < count; i++) {
        trial each = random_trial(&state, purpose, bytes);
        check_trial(&state, &each, how);
    }
}

TEST_LOOP(small_plans_agree_with_the_naive_loop, 3)
{
    check_trials((fy_purpose)_i, 3000, 600, FY_THROUGH_CACHE);
}

TEST_LOOP(plans_of_several_tiles_agree_with_the_naive_loop, 3)
{
    check_trials((fy_purpose)_i, 200, 100000, FY_THROUGH_CACHE);
}

TEST_LOOP(plans_for_several_threads_agree_with_the_naive_loop, 3)
{
    check_trials((fy_purpose)_i, 16, 3000000, FY_THROUGH_CACHE);
}

TEST(copies_that_bypass_the_cache_agree_with_the_naive_loop)
{
    check_trials(FY_TO_COPY, 300, 50000, FY_BYPASS_CACHE);
    check_trials(FY_TO_COPY, 100, 50000, FY_BYPASS_AND_DEMOTE);
    check_trials(FY_TO_COPY, 300, 50000, FY_INTO_SHARED_CACHE);
}

typedef struct joint_job {
    const trial *trial;
    char *to, *from;
    fy_plan plan;
    fy_progress progress;
} joint_job;

static void *take_part(void *argument)
{
    joint_job *job = argument;
    if (job->trial->purpose == FY_TO_CAST)
        fy_loop_convert_together(job->to, job->trial->dst.type, job->from, job->trial->src.type,
                                 &job->plan, &job->progress);
    else
        fy_loop_copy_together(job->to, job->from, &job->plan, FY_BYPASS_CACHE, &job->progress);
    return NULL;
}

TEST_LOOP(threads_that_share_a_plan_agree_with_the_naive_loop, 2)
{
    uint64_t state = test_seed();
    for (int round = 0; round < 60; round++) {
        trial each = random_trial(&state, _i ? FY_TO_CAST : FY_TO_COPY, round % 2 ? 600 : 600000);
        char *src = trial_source(&state, &each), *got = random_buffer(&state, each.dst.size);
        char *expected = memcpy(malloc(each.dst.size), got, each.dst.size);
        trial_run_naively(&each, expected, src);

        joint_job job = {
            .trial = &each, .to = got + each.dst.offset, .from = src + each.src.offset};
        fy_plan_make(&job.plan, each.purpose, each.ndim, each.shape, each.dst.strides,
                     each.src.strides, each.dst.item);
        pthread_t helpers[2];
        for (size_t i = 0; i < FY_COUNT(helpers); i++)
            ck_assert_int_eq(pthread_create(&helpers[i], NULL, take_part, &job), 0);
        take_part(&job);
        for (size_t i = 0; i < FY_COUNT(helpers); i++)
            pthread_join(helpers[i], NULL);
        trial_compare(&each, got, expected, each.dst.size);
        free(expected);
        free(got);
        free(src);
    }
}

static trial dense_matrices(int64_t rows, int64_t columns, int64_t item)
{
    trial_side side = {.strides = {columns * item, item}, .item = item, .offset = 17};
    side.size = (size_t)(rows * columns * item) + 64;
    return (trial){FY_TO_COPY, 2, {rows, columns}, side, side};
}

TEST_LOOP(transposes_are_right_around_every_edge_of_a_vector_and_a_tile, 16)
{
    static const int64_t extents[] = {2, 3, 4, 5, 8, 15, 16, 17, 64, 65, 530};
    uint64_t state = test_seed();
    const int64_t item = _i + 1;
    for (size_t i = 0; i < FY_COUNT(extents); i++) {
        for (size_t j = 0; j < FY_COUNT(extents); j++) {
            trial each = dense_matrices(extents[i], extents[j], item);
            each.src.strides[0] = item;
            each.src.strides[1] = extents[i] * item;
            check_trial(&state, &each, (fy_caching)((i + j) % 2));
        }
    }
}

TEST(runs_of_every_short_length_are_gathered_reversed_and_broadcast)
{
    static const int64_t steps[] = {2, 3, -1, 0};
    uint64_t state = test_seed();
    for (int64_t item = 1; item <= 70; item++) {
        for (size_t i = 0; i < FY_COUNT(steps); i++) {
            trial each = dense_matrices(3, 60 + random_below(&state, 40), item);
            each.src.strides[0] *= 4;
            each.src.strides[1] *= steps[i];
            each.src.offset += each.dst.strides[0];
            each.src.size *= 5;
            check_trial(&state, &each, FY_THROUGH_CACHE);
        }
    }
}
