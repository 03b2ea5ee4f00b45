#include "tools/compare/judge.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/arithmetic.h"

#define HOST_IS_WRONG "The inputs already differed, so look at the host code before this launch."

typedef struct trial {
    session *session;
    const launch *launches;
    int64_t number;
    argument_list arguments;
    const argument *suspect; /* an array that differed before the launch, or NULL */
    bool relies_on_unwritten;
} trial;

static void print_heading(const trial *self)
{
    const launch *named = &self->launches[self->launches[ORIGINAL].body ? ORIGINAL : PORT];
    printf("launch %" PRId64 " differs: %s\n", self->number, named->name);
}

static void print_difference(const char *name, const difference *found, const char *when)
{
    printf("  %s%s%s\n    original: %s\n    port:     %s\n", name, found->place, when,
           found->values[ORIGINAL], found->values[PORT]);
    if (found->distance > 0)
        printf("    apart by: %.3g\n", found->distance);
}

static verdict report_host(const trial *self, const char *name, const difference *found,
                           const char *when)
{
    print_heading(self);
    print_difference(name, found, when);
    puts(HOST_IS_WRONG);
    return DIFFER;
}

static verdict report_suspect(const trial *self)
{
    return report_host(self, self->suspect->name, &self->suspect->before, ", before the launch");
}

static verdict compare_kernels(const trial *self)
{
    const launch *both = self->launches;
    if (both[ORIGINAL].body && both[PORT].body && launches_name_one_kernel(both))
        return AGREE;
    difference found = {0};
    for (int side = 0; side < SIDES; side++)
        phrase_add(found.values[side], "%s",
                   both[side].body ? both[side].name : "none: the program has ended");
    print_heading(self);
    print_difference("the kernel", &found, "");
    puts("The programs launch different kernels, so look at the host code.");
    return DIFFER;
}

static verdict compare_configurations(const trial *self)
{
    static const char *const names[] = {"the grid", "the block", "the dynamic shared memory",
                                        "the kind of launch"};
    difference found[FY_COUNT(names)];
    memset(found, 0, sizeof found);
    for (int side = 0; side < SIDES; side++) {
        const fy_wire_launch *how = &self->launches[side].header;
        const uint32_t *grid = how->grid, *block = how->block;
        phrase_add(found[0].values[side], "(%u, %u, %u)", grid[0], grid[1], grid[2]);
        phrase_add(found[1].values[side], "(%u, %u, %u)", block[0], block[1], block[2]);
        phrase_add(found[2].values[side], "%u bytes", how->shared);
        phrase_add(found[3].values[side], how->cooperative ? "cooperative" : "ordinary");
    }
    for (size_t i = 0; i < FY_COUNT(names); i++)
        if (strcmp(found[i].values[ORIGINAL], found[i].values[PORT]) != 0)
            return report_host(self, names[i], &found[i], "");
    return AGREE;
}

/* A difference here is not yet a verdict. An upload of numpy.empty() cannot be told from data, so
 * only the results show whether the kernel cares. */
static verdict compare_inputs(trial *self)
{
    for (size_t i = 0; i < self->arguments.count; i++) {
        argument *each = &self->arguments.items[i];
        int64_t at = 0;
        verdict result = each->is_array
                             ? arrays_compare(self->session, each, &at, INT64_MAX, &each->before)
                             : AGREE;
        if (result == TROUBLE)
            return result;
        self->relies_on_unwritten |= each->before.excused;
        each->differs_at = result == DIFFER ? at : -1;
        if (result == DIFFER && !self->suspect)
            self->suspect = each;
    }
    return AGREE;
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Wrong inputs may keep the port's kernel from ever ending. */
static int patience_ms(double original_seconds)
{
    return (int)FY_MIN(1e3 * (10 + 20 * original_seconds), 1e9);
}

static verdict run_both(const trial *self)
{
    program *programs = self->session->programs;
    fy_wire_outcome outcomes[SIDES];
    double start = seconds_now();
    for (int side = 0; side < SIDES; side++)
        UNLESS_SETTLED(program_send(&programs[side], &(fy_wire_request){.verb = FY_WIRE_RUN}));
    UNLESS_SETTLED(program_receive(&programs[ORIGINAL], &outcomes[ORIGINAL], sizeof *outcomes));
    if (outcomes[ORIGINAL].status != FERRY_OK)
        return GIVE_UP("launch %" PRId64 " of the original failed: %s", self->number,
                       outcomes[ORIGINAL].message);
    if (self->suspect &&
        !program_answers_within(&programs[PORT], patience_ms(seconds_now() - start)))
        return report_suspect(self);
    UNLESS_SETTLED(program_receive(&programs[PORT], &outcomes[PORT], sizeof *outcomes));
    if (outcomes[PORT].status == FERRY_OK)
        return AGREE;
    if (self->suspect)
        return report_suspect(self);
    return GIVE_UP("launch %" PRId64 " of the port failed: %s", self->number,
                   outcomes[PORT].message);
}

/* An array that the kernel leaves as it was is a likelier cause than one that it overwrites. */
static verdict choose_suspect(trial *self)
{
    for (size_t i = 0; i < self->arguments.count; i++) {
        const argument *each = &self->arguments.items[i];
        difference now = {0};
        int64_t at = each->differs_at;
        if (at >= 0 && arrays_compare(self->session, each, &at, at + 1, &now) == TROUBLE)
            return TROUBLE;
        if (at >= 0 && memcmp(now.values, each->before.values, sizeof now.values) == 0) {
            self->suspect = each;
            break;
        }
    }
    return AGREE;
}

static verdict report_result(const trial *self, const argument *culprit, const difference *found)
{
    print_heading(self);
    print_difference(culprit->name, found, ", after the launch");
    puts("The inputs agreed, and only the results differ. Look for an export that is out of date,\n"
         "a captured value that differs, or a race.");
    if (self->relies_on_unwritten)
        puts("The original's kernel may also have read memory that was never written.");
    return DIFFER;
}

static verdict compare_results(trial *self)
{
    for (size_t i = 0; i < self->arguments.count; i++) {
        const argument *each = &self->arguments.items[i];
        difference found = {0};
        int64_t at = 0;
        verdict result =
            each->is_array ? arrays_compare(self->session, each, &at, INT64_MAX, &found) : AGREE;
        if (result == TROUBLE)
            return result;
        if (result == DIFFER && !self->suspect)
            return report_result(self, each, &found);
        if (result == DIFFER)
            return choose_suspect(self) == TROUBLE ? TROUBLE : report_suspect(self);
    }
    return AGREE;
}

static verdict conduct(trial *self)
{
    UNLESS_SETTLED(compare_kernels(self));
    UNLESS_SETTLED(compare_configurations(self));
    verdict result = arguments_pair(&self->arguments, self->session, self->launches);
    if (result == DIFFER) {
        const argument *last = &self->arguments.items[self->arguments.count - 1];
        return report_host(self, last->name, &last->before, "");
    }
    UNLESS_SETTLED(result);
    UNLESS_SETTLED(compare_inputs(self));
    UNLESS_SETTLED(run_both(self));
    UNLESS_SETTLED(compare_results(self));
    if (self->suspect && !self->session->has_noted_overwriting) {
        self->session->has_noted_overwriting = true;
        printf("note: %s%s differed before launch %" PRId64 ", of %s, which overwrote it\n",
               self->suspect->name, self->suspect->before.place, self->number,
               self->launches[ORIGINAL].name);
    }
    return AGREE;
}

verdict judge_launches(session *self, const launch both[SIDES], int64_t number)
{
    trial state = {.session = self, .launches = both, .number = number};
    verdict result = conduct(&state);
    free(state.arguments.items);
    return result;
}
