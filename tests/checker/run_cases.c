/* run_cases FOLDER INDEX:BAD...: runs kernels of the corpus, for measure.py to watch. It stops at a
 * failure, since on a GPU that may have killed the context. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/checker/cases.h"

enum {
    SECONDS_A_CASE = 30 /* a faulty kernel may never end */
};

int main(int argc, char **argv)
{
    for (int i = 2; i < argc; i++) {
        char *rest = NULL;
        corpus_case each;
        long long sum = 0;
        if (!case_read(argv[1], (int)strtol(argv[i], &rest, 10), &each) || *rest != ':') {
            fprintf(stderr, "there is no case %s\n", argv[i]);
            return 2;
        }
        printf("CASE %s\n", argv[i]);
        fflush(stdout);
        alarm(SECONDS_A_CASE);
        if (case_run(argv[1], &each, rest[1] == '1', &sum) != FERRY_OK) {
            printf("FAILED %s\n", ferry_last_error());
            return 1;
        }
        printf("SUM %lld\n", sum);
    }
    return 0;
}
