#include "ptx/compile/builds.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/error.h"
#include "ptx/compile/compiler.h"

/* Debts are counted and not timed, so that a program takes the same steps on a busy machine. The
 * unit is one interpreted instruction of a warp, which takes about 50 ns. */
enum {
    SPEED_OF_COMPILED_CODE = 20,
    LOOKING_DEBT = 100000,
    LOOKING_DEBT_FOR_EACH_INSTRUCTION = 100,
    COMPILING_DEBT = 2000000,
    COMPILING_DEBT_FOR_EACH_INSTRUCTION = 10000,
    SECONDS_TO_COMPILE = 60,
    INSTRUCTIONS_FOR_A_SECOND_MORE = 50
};

/* One wrong guess may hide many more, so later builds give up whole kinds of them. */
enum {
    BUILD_WITHOUT_WINDOWS = 3,
    BUILD_WITHOUT_GUESSES = 5
};

fy_ptx_builds *fy_ptx_builds_new(void)
{
    fy_ptx_builds *self = fy_calloc(1, sizeof *self);
    if (self) {
        pthread_mutex_init(&self->lock, NULL);
        self->latest_reason = "it has not run yet";
    }
    return self;
}

static void free_builds(fy_ptx_build *build)
{
    for (fy_ptx_build *older; build; build = older) {
        older = build->older;
        fy_ptx_translation_free(&build->translation);
        if (build->library)
            dlclose(build->library);
        free(build);
    }
}

static void drop_draft(fy_ptx_variant *variant)
{
    free_builds(variant->draft);
    fy_ptx_job_release(variant->job);
    variant->draft = NULL;
    variant->job = NULL;
}

void fy_ptx_builds_free(fy_ptx_builds *self)
{
    if (!self)
        return;
    for (fy_ptx_variant *variant = self->variants;
         variant < self->variants + FY_COUNT(self->variants); variant++) {
        drop_draft(variant);
        free_builds(variant->build);
        free(variant->doubted_registers);
    }
    pthread_mutex_destroy(&self->lock);
    free(self->failure);
    free(self);
}

static fy_ptx_variant *variant_for(const fy_ptx_entry_point *entry, const fy_ptx_launch *launch)
{
    return &entry->builds->variants[__builtin_ffs((int)fy_ptx_row_width(launch->block))];
}

/* Leaves the variant without a draft if no new doubt would make it differ from the build. */
static ferry_status translate(const fy_ptx_entry_point *entry, const fy_ptx_launch *launch,
                              fy_ptx_variant *variant)
{
    const fy_ptx_compiler *compiler = fy_ptx_find_compiler();
    if (!compiler->program.text[0])
        return FY_FAIL(FERRY_NOT_IMPLEMENTED_ERROR, "%s", compiler->summary);
    if (!variant->doubted_registers)
        variant->doubted_registers =
            fy_calloc(entry->register_count, sizeof *variant->doubted_registers);
    FY_AUTO_FREE bool *registers = fy_calloc(entry->register_count, sizeof *registers);
    if (!variant->doubted_registers || !registers)
        return FERRY_MEMORY_ERROR;
    const fy_ptx_build *build = variant->build;
    const unsigned number = build ? build->number + 1 : 1;
    const bool doubts_all = number >= BUILD_WITHOUT_GUESSES;
    const fy_ptx_doubts doubts = {registers, doubts_all || variant->has_met_nans,
                                  number >= BUILD_WITHOUT_WINDOWS};
    size_t count = variant->has_met_nans;
    for (size_t i = 0; i < entry->register_count; i++) {
        count += registers[i] = variant->doubted_registers[i];
        registers[i] |= doubts_all;
    }
    if (build && (count == build->doubt_count || number > BUILD_WITHOUT_GUESSES)) {
        variant->debt = 0;
        return FERRY_OK;
    }
    variant->draft = fy_calloc(1, sizeof *variant->draft);
    if (!variant->draft)
        return FERRY_MEMORY_ERROR;
    variant->draft->number = number;
    variant->draft->doubt_count = count;
    return fy_ptx_translate(entry, fy_ptx_row_width(launch->block), doubts,
                            &variant->draft->translation);
}

/* The text goes from the draft to the job, and comes back if the cache does not have it. */
static ferry_status start_job(const fy_ptx_entry_point *entry, fy_ptx_variant *variant,
                              bool compiles, bool waits)
{
    fy_ptx_job *job = fy_calloc(1, sizeof *job);
    if (!job)
        return FERRY_MEMORY_ERROR;
    job->text = variant->draft->translation.text.data;
    variant->draft->translation.text = (fy_text){0};
    job->seconds = compiles ? SECONDS_TO_COMPILE +
                                  (int)(entry->instruction_count / INSTRUCTIONS_FOR_A_SECOND_MORE)
                            : 0;
    variant->job = job;
    (waits ? fy_ptx_job_run : fy_ptx_job_start)(job);
    return FERRY_OK;
}

static ferry_status collect_job(fy_ptx_variant *variant)
{
    fy_ptx_job *job = variant->job;
    fy_ptx_build *draft = variant->draft;
    if (!job || !fy_ptx_job_is_done(job))
        return FERRY_OK;
    if (job->status != FERRY_OK)
        return FY_FAIL(job->status, "%s", job->message);
    if (job->library) {
        fy_ptx_compiled_function *const *functions = dlsym(job->library, FY_PTX_EXPORTED_NAME);
        if (!functions)
            return FY_FAIL(FERRY_RUNTIME_ERROR, "what the compiler made is not the kernel");
        for (size_t i = 0; i < draft->translation.plan_count; i++)
            draft->translation.plans[i].run = functions[i];
        draft->library = job->library;
        draft->was_cached = job->was_cached;
        draft->older = variant->build;
        variant->build = draft;
        variant->draft = NULL;
        variant->debt = 0;
        job->library = NULL;
    } else {
        draft->translation.text.data = job->text;
        job->text = NULL;
    }
    fy_ptx_job_release(job);
    variant->job = NULL;
    return FERRY_OK;
}

static ferry_status take_steps(const fy_ptx_entry_point *entry, const fy_ptx_launch *launch,
                               fy_ptx_variant *variant)
{
    const bool waits = launch->way == FY_PTX_COMPILE;
    FERRY_TRY(collect_job(variant));
    if (variant->job && !waits)
        return FERRY_OK;
    const uint64_t size = entry->instruction_count;
    const bool is_due = variant->debt >= LOOKING_DEBT + size * LOOKING_DEBT_FOR_EACH_INSTRUCTION;
    const bool compiles =
        waits || variant->debt >= COMPILING_DEBT + size * COMPILING_DEBT_FOR_EACH_INSTRUCTION;
    if (!is_due && !(waits && !variant->build))
        return FERRY_OK;
    if (variant->draft && !compiles)
        return FERRY_OK;
    if (variant->job)
        drop_draft(variant);
    if (!variant->draft)
        FERRY_TRY(translate(entry, launch, variant));
    if (variant->draft)
        FERRY_TRY(start_job(entry, variant, compiles, waits));
    return collect_job(variant);
}

/* Needs the lock. Any failure but a lack of memory is for good, and is no failure of the launch. */
static ferry_status advance(const fy_ptx_entry_point *entry, const fy_ptx_launch *launch,
                            fy_ptx_variant *variant)
{
    ferry_status status = entry->builds->failure ? FERRY_OK : take_steps(entry, launch, variant);
    if (status == FERRY_OK)
        return status;
    drop_draft(variant);
    variant->debt = 0;
    if (status != FERRY_MEMORY_ERROR)
        entry->builds->failure = fy_strdup(fy_cause());
    return entry->builds->failure ? FERRY_OK : FERRY_MEMORY_ERROR;
}

ferry_status fy_ptx_choose_variant(const fy_ptx_entry_point *entry, const fy_ptx_launch *launch,
                                   fy_ptx_variant **out)
{
    *out = launch->way == FY_PTX_INTERPRET ? NULL : variant_for(entry, launch);
    if (!*out || (*out)->build)
        return FERRY_OK;
    pthread_mutex_lock(&entry->builds->lock);
    ferry_status status = advance(entry, launch, *out);
    pthread_mutex_unlock(&entry->builds->lock);
    return launch->way == FY_PTX_COMPILE ? status : FERRY_OK;
}

void fy_ptx_add_debt(const fy_ptx_entry_point *entry, const fy_ptx_launch *launch,
                     uint64_t interpreted, uint64_t compiled)
{
    fy_ptx_variant *variant = variant_for(entry, launch);
    pthread_mutex_lock(&entry->builds->lock);
    variant->debt += interpreted;
    /* A build that is interpreted for under a quarter of the time is better than one with fewer
     * guesses would be. */
    variant->debt -= FY_MIN(variant->debt, compiled / SPEED_OF_COMPILED_CODE / 3);
    if (advance(entry, launch, variant) != FERRY_OK)
        variant->debt = 0;
    pthread_mutex_unlock(&entry->builds->lock);
}

static const char *why_interpreted(const fy_ptx_entry_point *entry, const fy_ptx_launch *launch)
{
    const fy_ptx_variant *variant = variant_for(entry, launch);
    if (launch->checks >= FY_CHECK_ALL)
        return "FERRY_CHECK=all needs the interpreter";
    if (launch->way == FY_PTX_INTERPRET)
        return "the interpreter was asked for";
    pthread_mutex_lock(&entry->builds->lock);
    const char *reason = entry->builds->failure;
    if (!reason)
        reason = variant->build || (variant->job && variant->job->seconds)
                     ? "the compiler had not finished"
                     : "it has not run long enough to repay compiling";
    pthread_mutex_unlock(&entry->builds->lock);
    return reason;
}

static const char found_in_cache[] = "its code was in the cache";
static const char compiled_here[] = "the C compiler has compiled it";

void fy_ptx_note_launch(const fy_ptx_entry_point *entry, const fy_ptx_launch *launch,
                        const fy_ptx_build *used)
{
    entry->builds->latest_reason = !used              ? why_interpreted(entry, launch)
                                   : used->was_cached ? found_in_cache
                                                      : compiled_here;
}

bool fy_ptx_was_compiled(const fy_ptx_kernel *kernel, const char **reason)
{
    *reason = ((const fy_ptx_entry_point *)kernel)->builds->latest_reason;
    return *reason == found_in_cache || *reason == compiled_here;
}

bool fy_ptx_can_compile(const char **details)
{
    const fy_ptx_compiler *compiler = fy_ptx_find_compiler();
    *details = compiler->summary;
    return compiler->program.text[0];
}

ferry_status fy_ptx_read_way(fy_ptx_way *out)
{
    const char *text = getenv("FERRY_CPU_KERNELS");
    if (!text || !*text)
        *out = FY_PTX_ADAPT;
    else if (strcmp(text, "interpret") == 0)
        *out = FY_PTX_INTERPRET;
    else if (strcmp(text, "compile") == 0)
        *out = FY_PTX_COMPILE;
    else
        return FY_FAIL(FERRY_VALUE_ERROR,
                       "FERRY_CPU_KERNELS is '%.100s', which is neither 'interpret' nor 'compile'",
                       text);
    return FERRY_OK;
}
