/**
 * Kernels compiled by Numba: loading them by name, and calling them with arrays and numbers.
 *
 *     FERRY_AUTO ferry_kernel *saxpy = NULL;
 *     FERRY_TRY(ferry_kernel_load("kernels.ferry", "saxpy", NULL, &saxpy));
 *     FERRY_TRY(FERRY_CALL(saxpy, FERRY_GRID(blocks, 256), 2.0f, x, y));
 *
 * A kernel is what `@cuda.jit` makes: a name, with code for one or more signatures. It belongs to
 * no device. A call runs on its stream's device, or with no stream on the current one, and the
 * first call there loads the code.
 */
#ifndef FERRY_NUMBA_H
#define FERRY_NUMBA_H

#include <ferry/launch.h>
#include <ferry/value.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ferry_kernel ferry_kernel;

/** Which member of a kernel's argument holds it. Later releases may add more. */
typedef enum ferry_kernel_arg_tag {
    FERRY_VALUE_KERNEL_ARG = 1, /* value; a host array is uploaded and written back */
    FERRY_IN_KERNEL_ARG = 2,    /* value.as.array; a host array is only uploaded */
    FERRY_OUT_KERNEL_ARG = 3,   /* value.as.array; a host array is only written back */
    FERRY_TUPLE_KERNEL_ARG = 4, /* tuple */
    FERRY_MEMORY_KERNEL_ARG = 5 /* memory */
} ferry_kernel_arg_tag;

/** One argument of a Python kernel. It borrows what it points to, and is never released. */
typedef struct ferry_kernel_arg {
    ferry_kernel_arg_tag tag;
    unsigned size; /* of the C number that `value` came from; 0 counts as the widest */
    union {
        ferry_value value;
        struct {
            size_t count;
            const struct ferry_kernel_arg *members;
        } tuple;
        const ferry_memory *memory;
    } as;
} ferry_kernel_arg;

/** An exception that a debug kernel raised. Later releases may add members at the end. */
typedef struct ferry_exception {
    int code;             /* the number of the raise statement, from 1 */
    const char *type;     /* such as "ValueError" */
    const char *message;  /* the exception's arguments */
    const char *function; /* where it was raised */
    const char *file;
    int line;
    ferry_dim3 tid;   /* threadIdx of the first thread to raise */
    ferry_dim3 ctaid; /* its blockIdx */
} ferry_exception;

/**
 * Loads a kernel from a file that ferry-export wrote, or from PTX or a cubin as numba-cuda or
 * numba-cuda-mlir emits them. It waits while the code is compiled for the current device.
 *
 * `name` is the one that ferry-export lists, the Python function's or the entry's, or NULL if the
 * file holds one kernel. `signature` is usually NULL. It is in Numba's notation, "float32,
 * float32[::1]", and is needed where PTX does not spell out the types; from several signatures it
 * picks those that agree with it.
 *
 * - OSError: the file is unreadable.
 * - KeyError: there is no such kernel. The message lists those that exist.
 * - ValueError: a damaged export, one of a later format, a signature that cannot be read, or a
 *   file over 256 MiB.
 * - TypeError: a signature is needed, or the one given is not the kernel's.
 * - LinkerError: the code does not load. The message has the compiler's log.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_kernel_load(const char *path, const char *name,
                                                       const char *signature, ferry_kernel **out);

/** The same from memory, which need not end in a NUL and is not used after the call. */
FERRY_API FERRY_CHECKED ferry_status ferry_kernel_load_image(const void *image, size_t size,
                                                             const char *name,
                                                             const char *signature,
                                                             ferry_kernel **out);

/**
 * The same into a variable that starts as NULL, unless it already holds a kernel. Threads may race
 * on one variable, and each may read it once its own call has succeeded. Generated headers use it.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_kernel_load_once(const void *image, size_t size,
                                                            const char *name,
                                                            ferry_kernel **variable);

/** The kernel's plain name. */
FERRY_API const char *ferry_kernel_name(const ferry_kernel *self);

/** One of its signatures, counted from 0, as text of at most 1 KiB; NULL past the last. */
FERRY_API const char *ferry_kernel_signature(const ferry_kernel *self, size_t index);

/**
 * The code of that signature on the current device, for its attributes, occupancy, cache
 * configuration and module. It may wait for the compiler. IndexError past the last signature.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_kernel_get_function(const ferry_kernel *self,
                                                               size_t index, ferry_function **out);

/**
 * Gives the kernel an array for a device array that its Python captured from a global or a closure.
 * `name` is the variable's. The array needs the dtype, rank and layout that were captured, and may
 * have any shape. The kernel keeps it until the name is bound again; NULL unbinds it. Work that is
 * already queued, or recorded in a graph, keeps the earlier array. It does not wait. No other
 * thread may be calling the kernel.
 *
 * If the kernel's signatures captured arrays of different types under one name, the array goes to
 * those that it suits, and the others keep theirs.
 *
 * - KeyError: the kernel captured no such array. The message lists those that it did.
 * - TypeError: an array that is not on the device, or of another type.
 * - ValueError: a read-only array, where the kernel may write.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_kernel_bind_array(ferry_kernel *self, const char *name,
                                                             const ferry_array *array);

/**
 * A number, an array, or a record that the kernel only reads (ferry_value_item()). `size` is that
 * of a number's C type, or 0; it only serves to choose among signatures.
 */
FERRY_API ferry_kernel_arg ferry_kernel_arg_value(ferry_value value, size_t size);

/**
 * Numba's `In`: a host array is not written back, and a read-only array is passed as a copy. A
 * writable device array is still used in place.
 */
FERRY_API ferry_kernel_arg ferry_in(const ferry_array *array);

/** Numba's `Out`: an array that is not uploaded, so the kernel must write every element. */
FERRY_API ferry_kernel_arg ferry_out(ferry_array *array);

/** Numba's `InOut`, which is also what an array gets by default. */
FERRY_API ferry_kernel_arg ferry_inout(ferry_array *array);

/** A tuple or a named tuple. */
FERRY_API ferry_kernel_arg ferry_kernel_arg_tuple(size_t count, const ferry_kernel_arg *members);

/** Device memory, for a `CPointer`, which also takes a dense array. NULL is a null pointer. */
FERRY_API ferry_kernel_arg ferry_kernel_arg_memory(const ferry_memory *memory);

/**
 * Launches the signature that fits the arguments best, cooperatively if it uses grid sync. With
 * numbers and device arrays the call only queues, allocates nothing, and keeps the arrays until the
 * kernel has run. The arrays' bound streams play no part.
 *
 * A host array of any strides goes through a temporary on the device, and is written back under the
 * stream rule: the call waits, unless there is a stream and the array is pinned. A debug kernel
 * always waits, and its calls take turns. If it raises, the result is a KernelRuntimeError, nothing
 * is written back, and ferry_last_exception() has the details.
 *
 * Nothing is launched after a failure of ferry_launch_kernel(), or one of these, whose messages
 * count arguments from 0:
 *
 * - TypeError: the wrong number of arguments; a wrong dtype or rank; a device array of the wrong
 *   layout or alignment, or for numba-cuda-mlir with strides that are not whole elements; a real
 *   number for an integer, or a complex one for a real.
 * - OverflowError: an integer outside the range of its type.
 * - ValueError: a read-only array that the signature lets the kernel write, without ferry_in(); a
 *   broadcast array to be written back; or a captured array that has not been bound.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_kernel_call(const ferry_kernel *self,
                                                       ferry_launch_config config, size_t count,
                                                       const ferry_kernel_arg *args);

/**
 * The exception behind this thread's latest KernelRuntimeError, or NULL; it lasts until the next.
 * What is not known is "", a line of 0 or a position of -1. Bare PTX from numba-cuda tells only the
 * code and the position, and from numba-cuda-mlir only the class. The compilers' own checks, as of
 * a division, have no function, file or line.
 */
FERRY_API const ferry_exception *ferry_last_exception(void);

#ifdef __cplusplus
}
#else

/** FERRY_CALL(kernel, config, ...): ferry_kernel_call() with up to 31 FERRY_KERNEL_ARG()s. */
#define FERRY_CALL(kernel, ...)                              \
    ferry_kernel_call((kernel), FERRY_FIRST_(__VA_ARGS__, ), \
                      FERRY_REST_(ferry_kernel_arg, FERRY_KERNEL_ARG, __VA_ARGS__))

/** A tuple of 1 to 31 FERRY_KERNEL_ARG()s: FERRY_TUPLE(x, FERRY_TUPLE(1, 2.5)). */
#define FERRY_TUPLE(...) \
    ferry_kernel_arg_tuple(FERRY_REST_(ferry_kernel_arg, FERRY_KERNEL_ARG, 0, __VA_ARGS__))

/* clang-format off */

/** An argument from a C number, an array, memory, a ferry_value or a ferry_kernel_arg. */
#define FERRY_KERNEL_ARG(x)                                                               \
    _Generic((x),                                                                         \
        bool: ferry_pass_bool_, char: ferry_pass_char_,                                   \
        signed char: ferry_pass_schar_, unsigned char: ferry_pass_uchar_,                 \
        short: ferry_pass_short_, unsigned short: ferry_pass_ushort_,                     \
        int: ferry_pass_int_, unsigned: ferry_pass_uint_,                                 \
        long: ferry_pass_long_, unsigned long: ferry_pass_ulong_,                         \
        long long: ferry_pass_llong_, unsigned long long: ferry_pass_ullong_,             \
        float: ferry_pass_float_, double: ferry_pass_double_,                             \
        float _Complex: ferry_pass_cfloat_, double _Complex: ferry_pass_cdouble_,         \
        ferry_array *: ferry_pass_array_, const ferry_array *: ferry_pass_array_,         \
        ferry_memory *: ferry_kernel_arg_memory,                                          \
        const ferry_memory *: ferry_kernel_arg_memory,                                    \
        ferry_value: ferry_pass_value_, ferry_kernel_arg: ferry_pass_same_)(x)

/* clang-format on */

/* The rest serves the macros above. */

#define FERRY_DEFINE_PASS_(name, type, kind, member)                 \
    FERRY_DEFINE_(ferry_kernel_arg, name, type,                      \
                  ((ferry_kernel_arg){.tag = FERRY_VALUE_KERNEL_ARG, \
                                      .size = sizeof(type),          \
                                      .as = {{.tag = (kind), .as = {.member = value}}}}))
#define FERRY_DEFINE_PASS_COMPLEX_(name, type)  \
    FERRY_DEFINE_(ferry_kernel_arg, name, type, \
                  ferry_kernel_arg_value(ferry_value_complex_(value), sizeof(type)))

FERRY_DEFINE_PASS_(ferry_pass_bool_, bool, FERRY_BOOL_VALUE, integer)
FERRY_DEFINE_PASS_(ferry_pass_char_, char, FERRY_INT_VALUE, integer)
FERRY_DEFINE_PASS_(ferry_pass_schar_, signed char, FERRY_INT_VALUE, integer)
FERRY_DEFINE_PASS_(ferry_pass_short_, short, FERRY_INT_VALUE, integer)
FERRY_DEFINE_PASS_(ferry_pass_int_, int, FERRY_INT_VALUE, integer)
FERRY_DEFINE_PASS_(ferry_pass_long_, long, FERRY_INT_VALUE, integer)
FERRY_DEFINE_PASS_(ferry_pass_llong_, long long, FERRY_INT_VALUE, integer)
FERRY_DEFINE_PASS_(ferry_pass_uchar_, unsigned char, FERRY_UINT_VALUE, unsigned_integer)
FERRY_DEFINE_PASS_(ferry_pass_ushort_, unsigned short, FERRY_UINT_VALUE, unsigned_integer)
FERRY_DEFINE_PASS_(ferry_pass_uint_, unsigned, FERRY_UINT_VALUE, unsigned_integer)
FERRY_DEFINE_PASS_(ferry_pass_ulong_, unsigned long, FERRY_UINT_VALUE, unsigned_integer)
FERRY_DEFINE_PASS_(ferry_pass_ullong_, unsigned long long, FERRY_UINT_VALUE, unsigned_integer)
FERRY_DEFINE_PASS_(ferry_pass_float_, float, FERRY_FLOAT_VALUE, real)
FERRY_DEFINE_PASS_(ferry_pass_double_, double, FERRY_FLOAT_VALUE, real)
FERRY_DEFINE_PASS_(ferry_pass_array_, const ferry_array *, FERRY_ARRAY_VALUE, array)
FERRY_DEFINE_PASS_COMPLEX_(ferry_pass_cfloat_, float _Complex)
FERRY_DEFINE_PASS_COMPLEX_(ferry_pass_cdouble_, double _Complex)
FERRY_DEFINE_(ferry_kernel_arg, ferry_pass_value_, ferry_value, ferry_kernel_arg_value(value, 0))
FERRY_DEFINE_(ferry_kernel_arg, ferry_pass_same_, ferry_kernel_arg, value)

#endif

#endif
