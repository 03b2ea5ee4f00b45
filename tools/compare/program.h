/* One of the two commands that are compared, and the launch at which it has stopped. */
#ifndef TOOLS_COMPARE_PROGRAM_H
#define TOOLS_COMPARE_PROGRAM_H

#include <sys/types.h>

#include "observer/wire.h"

enum {
    ORIGINAL,
    PORT,
    SIDES
};

/* Also the exit status. */
typedef enum verdict {
    AGREE = 0,
    DIFFER = 1,
    TROUBLE = 2
} verdict;

/* Says why the programs cannot be compared. */
void print_trouble(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A macro, so that analysers see the result. */
#define GIVE_UP(...) (print_trouble(__VA_ARGS__), TROUBLE)

/* Returns a verdict that ends the comparison. */
#define UNLESS_SETTLED(expression)     \
    do {                               \
        verdict verdict_ = expression; \
        if (verdict_ != AGREE)         \
            return verdict_;           \
    } while (0)

typedef struct program {
    const char *title; /* "the original" or "the port" */
    const char *command;
    pid_t group; /* its shell, which leads a process group; 0 before the start */
    int listener;
    int channel; /* to the launch that is waiting, or -1 */
    bool has_ended;
} program;

/* Starts both. From then on a signal that ends this process ends them too. */
verdict programs_start(program both[SIDES]);

/* Waits until each has a launch waiting, or has ended well. */
verdict programs_advance(program both[SIDES]);

/* Ends all processes of both that are left. */
void programs_stop(program both[SIDES]);

/* These talk to the waiting launch. */
verdict program_send(program *self, const fy_wire_request *request);
verdict program_receive(program *self, void *data, size_t size);
verdict program_locate(program *self, uint64_t address, fy_wire_extent *out);
verdict program_resume(program *self);

/* Whether something can be received within that time. */
bool program_answers_within(const program *self, int milliseconds);

#endif
