/* Runs one table of forms, or the corpus, on the GPU and writes its file in recorded/. */
#include "tests/conformance/corpus.h"
#include "tests/conformance/files.h"
#include "tests/conformance/forms.h"
#include "tests/conformance/recording.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each gives the number of failures, and records all the rest. */

static int record_forms(recording *results, const char *folder, const char *name)
{
    int failures = 0;
    form_table table = form_table_read(folder, name);
    for (size_t first = 0, size; first < table.count; first += size) {
        size = form_batch_size(&table, first);
        const char *failure = forms_run(&table.forms[first], size);
        if (failure) {
            fprintf(stderr, "%zu forms from \"%s\": %s\n", size, table.forms[first].text, failure);
            failures++;
        }
    }
    for (const form *each = table.forms; each < table.forms + table.count; each++)
        if (each->outcome)
            recording_add(results, form_key(each), each->outcome,
                          form_case_count(each) * (size_t)each->result_count);
    form_table_free(&table);
    return failures;
}

static int record_corpus(recording *results, const char *folder)
{
    int failures = 0;
    for (const corpus_kernel *kernel = corpus; kernel < corpus + CORPUS_KERNELS; kernel++) {
        for (int build = 0; build < corpus_build_count(kernel); build++) {
            corpus_outcome outcome = corpus_run(folder, kernel, build);
            if (outcome.failure) {
                fprintf(stderr, "%s: %s\n", kernel->entry, outcome.failure);
                failures++;
            } else {
                recording_add(results, outcome.key, outcome.values, outcome.count);
            }
            free(outcome.values);
        }
    }
    return failures;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        give_up("usage: %s FOLDER TABLE|corpus", argv[0]);
    /* The interpreter must never become its own reference. */
    if (setenv("FERRY_BACKEND", "cuda", 1) != 0)
        give_up("cannot choose the CUDA back end");
    const char *folder = argv[1], *name = argv[2];
    recording results = {0};
    const int failures = strcmp(name, "corpus") == 0 ? record_corpus(&results, folder)
                                                     : record_forms(&results, folder, name);
    if (results.count)
        recording_write(&results, folder, name);
    printf("%s: %zu recorded, %d failures\n", name, results.count, failures);
    recording_free(&results);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
