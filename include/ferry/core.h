/**
 * Statuses, messages and references: what every ferry call has in common.
 *
 * A call that can fail returns a ferry_status, and leaves a message for ferry_last_error(). When
 * validation or allocation fails, nothing has changed. Results come last and are written only on
 * success. Every call reports a NULL or wrong kind of object as a TypeError.
 *
 * An object that comes back through an `out` parameter is a new reference, which the caller gives
 * up with ferry_release(). A pointer that a function returns is borrowed from its argument. Objects
 * may be shared between threads.
 *
 * Unless a function or its header says otherwise, it waits for no queued work and keeps none of its
 * arguments. Besides the errors that it names, a call may report a MemoryError, a ValueError for a
 * flag that it does not take, and, if it needs a device, the errors of <ferry/device.h>. A function
 * that returns no status cannot fail: given NULL or the wrong object, it returns 0, false or NULL.
 *
 * The macros that build arguments are for C, evaluate each of their own at most once, and stand for
 * plain functions and arrays that any language can use. A name that ends in `_` is private.
 */
#ifndef FERRY_CORE_H
#define FERRY_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FERRY_VERSION_MAJOR 1
#define FERRY_VERSION_MINOR 1
#define FERRY_VERSION_PATCH 2

#ifdef __GNUC__
#define FERRY_API __attribute__((visibility("default")))
#define FERRY_CHECKED __attribute__((warn_unused_result))
#define FERRY_PRINTF_(format, rest) __attribute__((__format__(__printf__, format, rest)))
#else
#define FERRY_API
#define FERRY_CHECKED
#define FERRY_PRINTF_(format, rest)
#endif

#define FERRY_PASTE_(a, b) a##b
#define FERRY_JOIN_(a, b) FERRY_PASTE_(a, b)

#ifdef __cplusplus
extern "C" {
#endif

/** One value for each class of exception that Numba raises. Later releases may add more. */
typedef enum ferry_status {
    FERRY_OK = 0,
    FERRY_TYPE_ERROR = 1,
    FERRY_VALUE_ERROR = 2,
    FERRY_INDEX_ERROR = 3,
    FERRY_KEY_ERROR = 4,
    FERRY_MEMORY_ERROR = 5,
    FERRY_RUNTIME_ERROR = 6,
    FERRY_NOT_IMPLEMENTED_ERROR = 7,
    FERRY_ATTRIBUTE_ERROR = 8,
    FERRY_OVERFLOW_ERROR = 9,
    FERRY_OS_ERROR = 10,
    FERRY_CUDA_SUPPORT_ERROR = 11,   /* the driver or NVRTC is missing, too old or broken */
    FERRY_CUDA_DRIVER_ERROR = 12,    /* a call after fork, or from inside a host function */
    FERRY_CUDA_API_ERROR = 13,       /* the device refused a call, or a kernel faulted */
    FERRY_LINKER_ERROR = 14,         /* code that does not load or link */
    FERRY_NVRTC_ERROR = 15,          /* CUDA C that does not compile */
    FERRY_KERNEL_RUNTIME_ERROR = 16, /* a debug kernel raised an exception */
    FERRY_DEAD_MEMORY_ERROR = 17,    /* memory that has been unpinned or closed */
    FERRY_HSA_CONTEXT_MISMATCH_ERROR = 18,
    FERRY_HSA_KERNEL_LAUNCH_ERROR = 19,
    FERRY_HSA_DRIVER_ERROR = 20
} ferry_status;

typedef struct ferry_device ferry_device;
typedef struct ferry_context ferry_context;
typedef struct ferry_stream ferry_stream;
typedef struct ferry_event ferry_event;
typedef struct ferry_memory ferry_memory;
typedef struct ferry_dtype ferry_dtype;
typedef struct ferry_array ferry_array;

/** The name of the exception's class, such as "TypeError"; "OK" for FERRY_OK. */
FERRY_API const char *ferry_status_name(ferry_status status);

/** This thread's latest failure in words, or "". The text lasts until its next failure. */
FERRY_API const char *ferry_last_error(void);

/**
 * Python's `raise`, for your own functions and callbacks: sets this thread's message as printf()
 * would, and returns `status`. The arguments may include ferry_last_error(). A message of 8 KiB or
 * more is cut.
 *
 *     return ferry_set_error(FERRY_VALUE_ERROR, "%d steps are too few", steps);
 */
FERRY_API FERRY_CHECKED ferry_status ferry_set_error(ferry_status status, const char *format, ...)
    FERRY_PRINTF_(2, 3);

/**
 * An exit status for main(): 0 for FERRY_OK, and otherwise 1, after writing the status's name and
 * ferry_last_error() to stderr.
 *
 *     int main(void) { return ferry_report(run()); }
 */
FERRY_API int ferry_report(ferry_status status);

/** The version of the library in use, such as "1.1.0". */
FERRY_API const char *ferry_version(void);

/** Adds a reference to any ferry object, and returns the object. NULL gives NULL. */
FERRY_API void *ferry_retain(const void *object);

/**
 * Gives up a reference. NULL is fine. It does not wait for queued work, which keeps what it uses,
 * and it may be called from a host function.
 */
FERRY_API void ferry_release(const void *object);

/** Releases the object that the pointer variable at `variable` holds, and sets it to NULL. */
FERRY_API void ferry_clear(void *variable);

/**
 * Python's `variable = object`: stores a new reference to `object`, which may be NULL, in the
 * pointer variable at `variable`, and releases what that held.
 */
FERRY_API void ferry_replace(void *variable, const void *object);

#ifdef __cplusplus
}
#endif

#ifdef __GNUC__
/**
 * Releases a variable's object when its scope ends (GCC and Clang). Start it as NULL:
 *
 *     FERRY_AUTO ferry_stream *stream = NULL;
 */
#define FERRY_AUTO __attribute__((cleanup(ferry_clear), unused))

/**
 * Python's `variable = function(...)`, for a variable that may hold an object already (GCC and
 * Clang). It calls the function with the arguments and one more, its `out`, and gives its status.
 * The old object is released only after a success, so it may be one of the arguments.
 *
 *     FERRY_TRY(FERRY_REPLACE(d, ferry_array_index, d, "1:"));
 */
#define FERRY_REPLACE(variable, function, ...)                              \
    ferry_checked_(__extension__({                                          \
        FERRY_AUTO __typeof__(variable) ferry_result_ = NULL;               \
        ferry_status ferry_status_ = function(__VA_ARGS__, &ferry_result_); \
        if (ferry_status_ == FERRY_OK)                                      \
            ferry_replace(&(variable), ferry_result_);                      \
        ferry_status_;                                                      \
    }))

FERRY_CHECKED static inline ferry_status ferry_checked_(ferry_status status)
{
    return status;
}
#endif

/** Makes a call, and returns its status from the enclosing function if it fails. */
#define FERRY_TRY(...)                             \
    do {                                           \
        ferry_status ferry_tried_ = (__VA_ARGS__); \
        if (ferry_tried_ != FERRY_OK)              \
            return ferry_tried_;                   \
    } while (0)

#endif
