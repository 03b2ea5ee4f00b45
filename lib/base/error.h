/* Failures: a status, and this thread's message that names the call, the cause and the values. */
#ifndef FY_ERROR_H
#define FY_ERROR_H

#include <ferry/core.h>

enum {
    FY_MESSAGE_SIZE = 8192
};

/* Sets the message, after the name of the public call under way. The arguments may include
 * ferry_last_error(), to add context to it. */
void fy_set_error(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

/* The message without the call's name, for wrapping: FY_FAIL(s, "argument 2: %s", fy_cause()). */
const char *fy_cause(void);

/* `return FY_FAIL(FERRY_VALUE_ERROR, "size %zu ...", size);` A macro,
 * so analysers see the status. */
#define FY_FAIL(status, ...) (fy_set_error(__VA_ARGS__), (status))

/* Refuses a NULL pointer argument. */
#define FY_REQUIRE(pointer)                                           \
    do {                                                              \
        if (!(pointer))                                               \
            return FY_FAIL(FERRY_TYPE_ERROR, "%s is NULL", #pointer); \
    } while (0)

/* Refuses flags outside `known`, which keeps them free for later releases. */
#define FY_REQUIRE_FLAGS(flags, known)                                                             \
    do {                                                                                           \
        if ((flags) & ~(unsigned)(known))                                                          \
            return FY_FAIL(FERRY_VALUE_ERROR, "unknown flags 0x%x", (flags) & ~(unsigned)(known)); \
    } while (0)

/* What a thread is doing. User callbacks run under a fresh one. */
typedef struct fy_call_state {
    const char *name; /* the outermost public call, or NULL */
    bool quiet;       /* failures leave the message alone */
} fy_call_state;

extern _Thread_local fy_call_state fy_call;

static inline const char *fy_call_enter(const char *name)
{
    const char *outer = fy_call.name;
    if (!outer)
        fy_call.name = name;
    return outer;
}

static inline void fy_call_leave(const char *const *outer)
{
    fy_call.name = *outer;
}

/* Opens every public function that can fail, so that its messages carry its name. */
#define FY_PUBLIC_CALL()                                                          \
    const char *const fy_outer_ __attribute__((cleanup(fy_call_leave), unused)) = \
        fy_call_enter(__func__)

static inline bool fy_quiet_enter(void)
{
    bool outer = fy_call.quiet;
    fy_call.quiet = true;
    return outer;
}

static inline void fy_quiet_leave(const bool *outer)
{
    fy_call.quiet = *outer;
}

/* Until the scope ends, failures do not replace the message. */
#define FY_QUIETLY() \
    const bool fy_was_quiet_ __attribute__((cleanup(fy_quiet_leave), unused)) = fy_quiet_enter()

/* Whether this thread's message has been set since its latest callback began. */
extern _Thread_local bool fy_message_is_fresh;

static inline fy_call_state fy_callback_enter(void)
{
    fy_message_is_fresh = false;
    fy_call_state outer = fy_call;
    fy_call = (fy_call_state){0};
    return outer;
}

static inline void fy_callback_leave(const fy_call_state *outer)
{
    fy_call = *outer;
}

/* Until the scope ends the user's code runs, whose calls report their failures as usual. */
#define FY_USER_CALLBACK()                                                               \
    const fy_call_state fy_caller_ __attribute__((cleanup(fy_callback_leave), unused)) = \
        fy_callback_enter()

#endif
