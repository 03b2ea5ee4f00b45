/* libFuzzer's entry points. FERRY_FUZZ_TARGET names the parser. */
#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/targets.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

static const fuzz_target *chosen;

int LLVMFuzzerInitialize(int *argc __attribute__((unused)), char ***argv __attribute__((unused)))
{
    const char *name = getenv("FERRY_FUZZ_TARGET");
    for (int i = 0; name && i < FUZZ_TARGETS; i++)
        if (strcmp(name, fuzz_targets[i].name) == 0)
            chosen = &fuzz_targets[i];
    if (!chosen) {
        fputs("FERRY_FUZZ_TARGET must name a folder of tests/fuzz/seeds\n", stderr);
        exit(EXIT_FAILURE);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    (void)fuzz_feed(chosen, data, size);
    return 0;
}

typedef struct {
    const uint8_t *start;
    size_t size;
} piece;

static int in_word(int character)
{
    return isalnum(character) || character == '_' || character == '%';
}

static int in_line(int character)
{
    return character != '\n';
}

/* The word or line around a random place. */
static piece pick(piece text, int (*belongs)(int), unsigned *seed)
{
    size_t first = (size_t)rand_r(seed) % (text.size + 1), end = first;
    while (first > 0 && belongs(text.start[first - 1]))
        first--;
    while (end < text.size && belongs(text.start[end]))
        end++;
    return (piece){text.start + first, end - first};
}

/*
 * Changing bytes seldom gets past a lexer, so most changes replace a whole word or line with one
 * from an earlier input, or a word with a number at the limit of a type.
 */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    static const uint8_t limits[] =
        "0 1 31 32 33 64 255 65536 2147483647 2147483648 4294967295 4294967296 "
        "4611686018427387904 9223372036854775807 9223372036854775808 18446744073709551615";
    static uint8_t earlier[4096];
    static size_t earlier_size;
    if (rand_r(&seed) % 8 == 0) {
        earlier_size = size < sizeof earlier ? size : sizeof earlier;
        memcpy(earlier, data, earlier_size);
    }
    const int choice = rand_r(&seed) % 6;
    if (choice < 2)
        return LLVMFuzzerMutate(data, size, room);
    int (*belongs)(int) = choice == 2 ? in_line : in_word;
    const piece source =
        choice == 3 ? (piece){limits, sizeof limits - 1} : (piece){earlier, earlier_size};
    const piece old = pick((piece){data, size}, belongs, &seed), new = pick(source, belongs, &seed);
    if (size - old.size + new.size > room)
        return size;
    const size_t before = (size_t)(old.start - data);
    memmove(data + before + new.size, old.start + old.size, size - before - old.size);
    memcpy(data + before, new.start, new.size);
    return size - old.size + new.size;
}
