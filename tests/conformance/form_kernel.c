/* Builds a kernel around forms, and runs it with a thread for each case. */
#include "tests/conformance/device.h"
#include "tests/conformance/files.h"
#include "tests/conformance/forms.h"
#include "tests/conformance/recording.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK = 128
};

/* The driver's compiler is far quicker over one kernel of many forms than over many kernels. */
enum {
    MAX_BATCH = 48
};

/* A case takes four words of each buffer: its inputs in one; its results, then 16 bytes of scratch,
 * in the other. */
enum {
    CASE_WORDS = 4,
    CASE_BYTES = 8 * CASE_WORDS
};

size_t form_case_count(const form *self)
{
    return self->input_count == 1 ? MAX_CASES / 2 : MAX_CASES;
}

/* The first cases are every combination of the leading edge values, and the rest are random. */
void form_inputs(const form *self, size_t case_index, uint64_t inputs[MAX_INPUTS])
{
    static const unsigned edges_by_input_count[] = {1, ALL_EDGES, PRINCIPAL_EDGES, 8, 4};
    const unsigned edges = edges_by_input_count[self->input_count];
    size_t rest = case_index;
    for (int i = 0; i < self->input_count; i++, rest /= edges)
        inputs[i] = operand_edge(self->inputs[i], (unsigned)(rest % edges));
    uint64_t state = case_index;
    for (int i = 0; rest > 0 && i < self->input_count; i++)
        inputs[i] = operand_random(self->inputs[i], &state);
}

uint32_t form_key(const form *self)
{
    uint32_t key = recording_key(0, self->text, strlen(self->text));
    for (size_t i = 0; i < form_case_count(self); i += 37) {
        uint64_t inputs[MAX_INPUTS] = {0};
        form_inputs(self, i, inputs);
        key = recording_key(key, inputs, sizeof inputs);
    }
    return key;
}

size_t form_batch_size(const form_table *table, size_t first)
{
    const form *forms = table->forms + first;
    size_t size = 1;
    while (size < MAX_BATCH && first + size < table->count &&
           form_case_count(forms + size) == form_case_count(forms))
        size++;
    return size;
}

static const char prologue[] = ".version 8.3\n"
                               ".target sm_90\n"
                               ".address_size 64\n"
                               ".visible .entry forms(.param .u64 results, .param .u64 inputs)\n"
                               "{\n"
                               ".shared .align 16 .b8 shared_cells[2048];\n"
                               ".local .align 16 .b8 local_cell[16];\n"
                               ".reg .b64 from, to, address, in_global, in_shared, in_local;\n"
                               ".reg .b32 thread, word, team;\n"
                               ".reg .pred flag;\n"
                               "mov.u32 thread, %tid.x;\n"
                               "and.b32 word, thread, 16;\n"
                               "shl.b32 team, 0xffff, word;\n"
                               "mov.u64 in_local, local_cell;\n"
                               "mov.u64 in_shared, shared_cells;\n"
                               "mad.wide.u32 in_shared, thread, 16, in_shared;\n"
                               "mov.u32 word, %ctaid.x;\n"
                               "mad.lo.u32 thread, word, 128, thread;\n"
                               "ld.param.u64 from, [inputs];\n"
                               "cvta.to.global.u64 from, from;\n"
                               "mad.wide.u32 from, thread, 32, from;\n"
                               "ld.param.u64 to, [results];\n"
                               "cvta.to.global.u64 to, to;\n"
                               "mad.wide.u32 to, thread, 32, to;\n";

static void write_register(FILE *ptx, const operand_type *type, char name)
{
    if (type->register_bits == 1)
        fprintf(ptx, ".reg .pred %c;\n", name);
    else
        fprintf(ptx, ".reg .b%d %c;\n", type->register_bits, name);
}

static void write_load(FILE *ptx, const operand_type *type, char name, size_t offset)
{
    if (type->register_bits == 1)
        fprintf(ptx, "ld.global.u32 word, [from+%zu];\nsetp.ne.u32 %c, word, 0;\n", offset, name);
    else
        fprintf(ptx, "ld.global.b%d %c, [from+%zu];\n", type->register_bits, name, offset);
}

static void write_store(FILE *ptx, const operand_type *type, char name, size_t offset)
{
    if (type->register_bits == 1)
        fprintf(ptx, "selp.u32 word, 1, 0, %c;\nst.global.u32 [to+%zu], word;\n", name, offset);
    else
        fprintf(ptx, "st.global.b%d [to+%zu], %c;\n", type->register_bits, offset, name);
}

static void write_form(FILE *ptx, const form *self, size_t offset)
{
    fputs("{\n", ptx);
    for (int i = 0; i < self->result_count; i++)
        write_register(ptx, self->results[i], (char)('r' + i));
    for (int i = 0; i < self->input_count; i++) {
        write_register(ptx, self->inputs[i], (char)('a' + i));
        write_load(ptx, self->inputs[i], (char)('a' + i), offset + 8 * (size_t)i);
    }
    fprintf(ptx, "add.u64 in_global, to, %zu;\n%s;\n", offset + 8 * (size_t)MAX_RESULTS,
            self->body);
    for (int i = 0; i < self->result_count; i++)
        write_store(ptx, self->results[i], (char)('r' + i), offset + 8 * (size_t)i);
    fputs("}\n", ptx);
}

static char *kernel_text(const form *forms, size_t count)
{
    char *text = NULL;
    size_t size;
    FILE *ptx = needed(open_memstream(&text, &size));
    fputs(prologue, ptx);
    for (size_t i = 0; i < count; i++)
        write_form(ptx, &forms[i], i * form_case_count(forms) * CASE_BYTES);
    fputs("ret;\n}\n", ptx);
    fclose(ptx);
    return needed(text);
}

static void keep_outcome(form *self, const uint64_t *results)
{
    const size_t cases = form_case_count(self), count = cases * (size_t)self->result_count;
    self->outcome = needed(calloc(count, sizeof *self->outcome));
    for (size_t i = 0; i < count; i++)
        self->outcome[i] = results[i % cases * CASE_WORDS + i / cases];
}

const char *forms_run(form *forms, size_t count)
{
    const size_t cases = form_case_count(forms), words = count * cases * CASE_WORDS;
    uint64_t *inputs = needed(calloc(words, sizeof *inputs)),
             *results = needed(calloc(words, sizeof *results));
    for (size_t i = 0; i < count * cases; i++)
        form_inputs(&forms[i / cases], i % cases, &inputs[i * CASE_WORDS]);
    char *ptx = kernel_text(forms, count);
    const char *failure = job_run(&(job){
        .ptx = ptx,
        .entry = "forms",
        .grid = {(unsigned)(cases / BLOCK), 1, 1},
        .block = {BLOCK, 1, 1},
        .out = {results, words, sizeof *results},
        .in = {inputs, words, sizeof *inputs},
    });
    for (size_t i = 0; !failure && i < count; i++)
        keep_outcome(&forms[i], &results[i * cases * CASE_WORDS]);
    free(ptx);
    free(results);
    free(inputs);
    return failure;
}
