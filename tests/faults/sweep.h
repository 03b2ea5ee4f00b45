/*
 * The fault sweep. A scenario runs again and again, in a new process each time, with its Nth
 * allocation, thread start or driver call failed, until N is past the last.
 *
 * A step that fails must do so with the right status and a message, and must then work when it is
 * made again, so that the scenario ends with the right results. Only a fault that kills the context
 * may end it early. Nothing may be left after ferry_close().
 */
#ifndef TESTS_SWEEP_H
#define TESTS_SWEEP_H

#include <ferry/hsa.h>

#include "base/arithmetic.h"
#include "tests/support/harness.h"

typedef struct scenario {
    ferry_status (*run)(void);
    void (*prepare)(void); /* once, in a process where ferry must stay untouched; may be NULL */
    bool cold;             /* it starts the back end itself */
} scenario;

enum {
    SWEEP_KINDS = 5
};

/* Kind 0 is allocations on the CPU back end. */
void sweep(int which, scenario self);

/* The name of the back end that is being swept. */
const char *swept_backend(void);

/* Defines a scenario, whose body follows. The other arguments set members of it. */
#define SCENARIO(...) SCENARIO_(__VA_ARGS__, )
#define SCENARIO_(name, ...)                                        \
    static ferry_status name##_scenario(void);                      \
    TEST_ALONE_LOOP(name, SWEEP_KINDS)                              \
    {                                                               \
        sweep(_i, (scenario){.run = name##_scenario, __VA_ARGS__}); \
    }                                                               \
    static ferry_status name##_scenario(void)

void step_begin(void);

/* Judges the result of a step, and says whether to make it again. */
bool step_end(ferry_status status, const char *call, int line);

#define STEP(...)                                                \
    do {                                                         \
        ferry_status step_status;                                \
        do {                                                     \
            step_begin();                                        \
            step_status = (__VA_ARGS__);                         \
        } while (step_end(step_status, #__VA_ARGS__, __LINE__)); \
        FERRY_TRY(step_status);                                  \
    } while (0)

_Noreturn void expectation_failed(const char *condition, int line);

#define EXPECT(...) ((__VA_ARGS__) ? (void)0 : expectation_failed(#__VA_ARGS__, __LINE__))

#endif
