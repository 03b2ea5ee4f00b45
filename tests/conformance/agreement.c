/* The back end gives the results that were recorded on the GPU. Every difference is listed on
 * stderr. */
#include "tests/conformance/corpus.h"
#include "tests/conformance/forms.h"
#include "tests/conformance/recording.h"
#include "tests/support/harness.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SHOWN_CASES = 3
};

static const char *prepared_folder(void)
{
    ferry_device *device = NULL;
    int major = 0, minor = 0;
    CK_OK(ferry_get_current_device(&device));
    CK_OK(ferry_device_compute_capability(device, &major, &minor));
    ferry_release(device);
    int driver = 0;
    CK_OK(ferry_driver_get_version(&driver, &minor));
    if (test_on_gpu() && (major != 9 || driver < 13))
        test_skip("the recordings are of compute capability 9.0 under CUDA 13");
    return test_source_path("tests/conformance");
}

static void show_case(const form *self, size_t index, uint64_t expected)
{
    const size_t cases = form_case_count(self);
    uint64_t inputs[MAX_INPUTS];
    form_inputs(self, index % cases, inputs);
    fprintf(stderr, "    case %zu:", index % cases);
    for (int i = 0; i < self->input_count; i++)
        fprintf(stderr, " %c=%#" PRIx64, 'a' + i, inputs[i]);
    fprintf(stderr, " gives %c=%#" PRIx64 ", not %#" PRIx64 "\n", (int)('r' + index / cases),
            self->outcome[index], expected);
}

static bool form_agrees(const form *self, const recording *recorded)
{
    const size_t cases = form_case_count(self);
    const result_list *expected = recording_find(recorded, form_key(self));
    if (!expected) {
        fprintf(stderr, "%s\n    has no recording\n", self->text);
        return false;
    }
    ck_assert_uint_eq(expected->count, cases * (size_t)self->result_count);
    size_t wrong = 0;
    for (size_t i = 0; i < expected->count; i++) {
        if (results_agree(self->results[i / cases], &self->bounds, expected->values[i],
                          self->outcome[i]))
            continue;
        if (wrong == 0)
            fprintf(stderr, "%s\n", self->text);
        if (wrong++ < SHOWN_CASES)
            show_case(self, i, expected->values[i]);
    }
    if (wrong > SHOWN_CASES)
        fprintf(stderr, "    and %zu more\n", wrong - SHOWN_CASES);
    return wrong == 0;
}

/* A batch that fails is run again one form at a time, to name the culprit. */
static size_t count_failures(form *forms, size_t count, const recording *recorded)
{
    const char *failure = forms_run(forms, count);
    if (failure && count == 1) {
        fprintf(stderr, "%s\n    %s\n", forms->text, failure);
        return 1;
    }
    size_t failures = 0;
    for (size_t i = 0; i < count; i++)
        failures +=
            failure ? count_failures(&forms[i], 1, recorded) : !form_agrees(&forms[i], recorded);
    return failure && !failures ? count : failures;
}

static void check_table(const char *name)
{
    const char *folder = prepared_folder();
    form_table table = form_table_read(folder, name);
    recording recorded = recording_read(folder, name);
    const size_t total = table.count;
    size_t failures = 0;
    for (size_t first = 0, size; first < total; first += size) {
        size = form_batch_size(&table, first);
        failures += count_failures(&table.forms[first], size, &recorded);
    }
    recording_free(&recorded);
    form_table_free(&table);
    ck_assert_uint_gt(total, 0);
    ck_assert_msg(failures == 0, "%zu of %zu forms in %s.txt differ", failures, total, name);
}

TEST(integer_instructions_agree_with_the_gpu)
{
    check_table("integer");
}

TEST(float_instructions_agree_with_the_gpu)
{
    check_table("float");
}

TEST(half_instructions_agree_with_the_gpu)
{
    check_table("half");
}

TEST(conversions_agree_with_the_gpu)
{
    check_table("convert");
}

TEST(comparisons_agree_with_the_gpu)
{
    check_table("compare");
}

TEST(memory_instructions_agree_with_the_gpu)
{
    check_table("memory");
}

TEST(warp_instructions_agree_with_the_gpu)
{
    check_table("warp");
}

static bool outputs_agree(const corpus_kernel *kernel, const char *build,
                          const corpus_outcome *outcome, const result_list *expected)
{
    if (outcome->failure || !expected) {
        fprintf(stderr, "%s (%s): %s\n", kernel->entry, build,
                outcome->failure ? outcome->failure : "no recording");
        return false;
    }
    const operand_type *type = operand_type_named(kernel->output_type);
    size_t wrong = 0;
    for (size_t i = 0; i < expected->count && i < outcome->count; i++)
        if (!results_agree(type, &kernel->bounds, expected->values[i], outcome->values[i]) &&
            wrong++ < SHOWN_CASES)
            fprintf(stderr, "%s (%s): output %zu is %#" PRIx64 ", not %#" PRIx64 "\n",
                    kernel->entry, build, i, outcome->values[i], expected->values[i]);
    if (wrong == 0 && outcome->count == expected->count)
        return true;
    fprintf(stderr, "    %zu wrong of %zu outputs; %zu were recorded\n", wrong, outcome->count,
            expected->count);
    return false;
}

static void check_corpus_kernel(const corpus_kernel *kernel)
{
    const char *folder = prepared_folder();
    recording recorded = recording_read(folder, "corpus");
    int failures = 0;
    for (int build = 0; build < corpus_build_count(kernel); build++) {
        corpus_outcome outcome = corpus_run(folder, kernel, build);
        const char *name = kernel->builds[build] ? kernel->builds[build] : "Numba";
        failures += !outputs_agree(kernel, name, &outcome, recording_find(&recorded, outcome.key));
        free(outcome.values);
    }
    recording_free(&recorded);
    ck_assert_msg(failures == 0, "%s differs", kernel->entry);
}

TEST_LOOP(corpus_kernels_agree_with_the_gpu, CORPUS_KERNELS)
{
    check_corpus_kernel(&corpus[_i]);
}

TEST_ALONE_LOOP(corpus_kernels_pass_the_deep_checks, CORPUS_KERNELS)
{
    if (test_on_gpu())
        test_skip("the checks are the CPU back end's");
    setenv("FERRY_CHECK", "all", 1);
    check_corpus_kernel(&corpus[_i]);
}
