/* The corpus of faulty kernels, which corpus/cases.txt lists. */
#ifndef TESTS_CHECKER_CASES_H
#define TESTS_CHECKER_CASES_H

#include <ferry.h>

enum {
    CASE_COUNT = 55,
    CASE_ELEMENTS = 256
};

typedef struct corpus_case {
    char language[16], kind[32], name[64];
    int blocks, threads;
    long long sum;
    char words[128];
} corpus_case;

/* Reads the case with this index from the corpus in `folder`. False after the last. */
bool case_read(const char *folder, int index, corpus_case *out);

/* Runs the faulty kernel or its twin on new arrays, waits for it, and adds up the last of them. */
ferry_status case_run(const char *folder, const corpus_case *self, bool bad, long long *sum);

#endif
