/* A whole kernel's text: the prelude, the meanings that it uses, and a C function for each of its
 * own. */
#include "ptx/translate/translation.h"

#include "base/error.h"
#include "ptx/translate/writer.h"

/* The headers that local.mk lists, as one string. */
extern const unsigned char fy_ptx_prelude[];

unsigned fy_ptx_row_width(const unsigned block[3])
{
    if (block[0] % FY_PTX_LANES == 0 || block[1] * block[2] == 1)
        return FY_PTX_LANES;
    const bool planes_hold_whole_warps = block[2] == 1 || block[0] * block[1] % FY_PTX_LANES == 0;
    return FY_PTX_LANES % block[0] == 0 && planes_hold_whole_warps ? block[0] : 0;
}

static void lay_out_state(fy_ptx_writer *self, size_t number)
{
    static const size_t sizes[] = {[FY_PTX_LONGS] = FY_PTX_LANES * sizeof(uint64_t),
                                   [FY_PTX_WORDS] = FY_PTX_LANES * sizeof(uint32_t),
                                   [FY_PTX_SCALARS] = sizeof(uint64_t),
                                   [FY_PTX_WAITING] = sizeof(uint32_t)};
    fy_ptx_plan *plan = self->plan;
    const uint32_t *counts = plan->slot_counts;
    plan->slot_counts[FY_PTX_WAITING] = plan->block_count;
    for (size_t store = 0; store < FY_PTX_STORES_END; store++)
        plan->offsets[store + 1] = plan->offsets[store] + counts[store] * sizes[store];
    fy_text_format(
        &self->definitions,
        "struct state%zu { _Alignas(64) uint64_t longs[%u][FY_PTX_LANES]; "
        "uint32_t words[%u][FY_PTX_LANES]; uint64_t scalars[%u]; uint32_t waiting[%u]; };\n",
        number, counts[FY_PTX_LONGS], counts[FY_PTX_WORDS], counts[FY_PTX_SCALARS],
        counts[FY_PTX_WAITING]);
}

static ferry_status write_function(fy_ptx_writer *self, size_t number)
{
    const uint32_t registers = self->plan->function->register_count;
    FERRY_TRY(fy_ptx_find_flow(self->plan));
    FERRY_TRY(fy_ptx_find_shapes(self->plan));
    FY_AUTO_FREE fy_ptx_value *values = fy_calloc(registers, sizeof *values);
    FY_AUTO_FREE uint64_t *live_after = fy_calloc(fy_ptx_set_words(registers), sizeof *live_after);
    if (!values || !live_after)
        return FERRY_MEMORY_ERROR;
    self->values = values;
    self->live_after = live_after;
    fy_ptx_write_blocks(self, number);
    lay_out_state(self, number);
    return FERRY_OK;
}

static ferry_status write_kernel(fy_ptx_writer *self, unsigned row_width, fy_ptx_doubts doubts)
{
    fy_ptx_translation *out = self->translation;
    uint32_t first_doubt = 0;
    for (size_t i = 0; i < out->plan_count; i++) {
        self->plan = &out->plans[i];
        *self->plan =
            (fy_ptx_plan){.function = self->entry->functions.items[i],
                          .row_width = row_width ? row_width : FY_PTX_LANES,
                          .has_ragged_rows = !row_width,
                          .first_doubt = first_doubt,
                          .doubts = {doubts.registers + first_doubt, doubts.nans, doubts.windows}};
        first_doubt += self->plan->function->register_count;
        FERRY_TRY(write_function(self, i));
    }
    fy_text_add(&self->code, "fy_ptx_compiled_function *const " FY_PTX_EXPORTED_NAME "[] = {");
    for (size_t i = 0; i < out->plan_count; i++)
        fy_text_format(&self->code, "function%zu, ", i);
    fy_text_add(&self->code, "};\n");
    FERRY_TRY(self->status);
    FERRY_TRY(self->definitions.status);
    FERRY_TRY(self->code.status);

    fy_text_format(&out->text, "#define FY_PTX_ROW_WIDTH %u\n", self->plan->row_width);
    fy_text_add(&out->text, (const char *)fy_ptx_prelude);
    fy_text_add(&out->text, self->definitions.data);
    fy_text_add(&out->text, self->code.data);
    return out->text.status;
}

ferry_status fy_ptx_translate(const fy_ptx_entry_point *entry, unsigned row_width,
                              fy_ptx_doubts doubts, fy_ptx_translation *out)
{
    if (entry->instruction_count > FY_PTX_MAX_TRANSLATED)
        return FY_FAIL(FERRY_NOT_IMPLEMENTED_ERROR,
                       "it has %zu instructions, and the limit for compiling is %d",
                       entry->instruction_count, FY_PTX_MAX_TRANSLATED);
    FY_AUTO_FREE fy_ptx_writer *self = fy_calloc(1, sizeof *self);
    out->plans = fy_calloc(entry->functions.count, sizeof *out->plans);
    if (!self || !out->plans)
        return FERRY_MEMORY_ERROR;
    out->plan_count = entry->functions.count;
    self->entry = entry;
    self->translation = out;
    ferry_status status = write_kernel(self, row_width, doubts);
    fy_text_free(&self->definitions);
    fy_text_free(&self->code);
    fy_text_free(&self->stretch.before);
    fy_text_free(&self->stretch.loop);
    free(self->instances.items);
    return status;
}

void fy_ptx_translation_free(fy_ptx_translation *self)
{
    for (size_t i = 0; i < self->plan_count; i++) {
        free(self->plans[i].registers);
        free(self->plans[i].blocks);
        free(self->plans[i].block_of);
        free(self->plans[i].sets);
    }
    free(self->plans);
    free(self->sites.items);
    free(self->globals.items);
    fy_text_free(&self->text);
}
