/**
 * Launching kernels whose parameters are plain C values and pointers.
 *
 *     FERRY_LAUNCH(scale, FERRY_GRID(blocks, 256, .stream = stream), memory, 2.0f, n)
 *
 * A launch only queues its work, even with no stream. The work keeps the module and every memory
 * argument; all else is copied before the call returns. A kernel's fault comes at a later wait.
 */
#ifndef FERRY_LAUNCH_H
#define FERRY_LAUNCH_H

#include <ferry/module.h>
#include <ferry/variadic.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ferry_configured_function ferry_configured_function;

/** The extent of a grid or a block. Unused axes are 1. */
typedef struct ferry_dim3 {
    int64_t x, y, z;
} ferry_dim3;

/** Flags of a launch. */
enum {
    FERRY_COOPERATIVE = 1 /* all blocks run at once, so that they may wait for each other */
};

/** Numba's `[grid, block, stream, shared]`. It borrows the stream. Members not given are 0. */
typedef struct ferry_launch_config {
    ferry_dim3 grid;  /* blocks */
    ferry_dim3 block; /* threads in each */
    ferry_stream *stream;
    size_t shared; /* bytes of dynamic shared memory; more than 48 KiB needs no further step */
    unsigned flags;
    bool forall;          /* grid.x counts threads, block.x may be 0, and y and z are not read */
    const void *reserved; /* NULL; for the options of later releases */
} ferry_launch_config;

/** Which member of an argument holds it. Later releases may add more. */
typedef enum ferry_arg_tag {
    FERRY_SCALAR_ARG = 1, /* scalar: its first `size` bytes */
    FERRY_BYTES_ARG = 2,  /* pointer: the `size` bytes that it points to */
    FERRY_MEMORY_ARG = 3, /* memory: its device address, plus `size` bytes */
    FERRY_POINTER_ARG = 4 /* pointer: itself */
} ferry_arg_tag;

/** The value of one kernel parameter. It borrows what it points to, and is never released. */
typedef struct ferry_arg {
    ferry_arg_tag tag;
    size_t size;
    union {
        unsigned char scalar[8];
        const void *pointer;
        const ferry_memory *memory;
    } as;
} ferry_arg;

/** A configuration of `grid` blocks of `block` threads, with no stream. */
FERRY_API ferry_launch_config ferry_grid(ferry_dim3 grid, ferry_dim3 block);

/**
 * A configuration of at least `tasks` threads along x, in blocks of `block.x` threads or, while
 * that is 0, the kernel's largest. No tasks launch nothing; fewer are a ValueError at the launch.
 */
FERRY_API ferry_launch_config ferry_forall(int64_t tasks);

/** An integer of 1, 2, 4 or 8 bytes, from the low bits of `value`; or a float16's bits. */
FERRY_API ferry_arg ferry_arg_integer(uint64_t value, size_t size);

/** A float. */
FERRY_API ferry_arg ferry_arg_float32(float value);

/** A double. */
FERRY_API ferry_arg ferry_arg_float64(double value);

/** Any value, such as a struct, by its bytes, which are read at the launch. */
FERRY_API ferry_arg ferry_arg_bytes(const void *data, size_t size);

/**
 * A pointer `offset` bytes into device, mapped or managed memory. NULL, and empty memory, give a
 * null pointer.
 */
FERRY_API ferry_arg ferry_arg_memory(const ferry_memory *memory, size_t offset);

/** A pointer to an array's first element. The kernel is told nothing of its shape or strides. */
FERRY_API ferry_arg ferry_arg_array(const ferry_array *array);

/**
 * A raw pointer, such as NULL or another library's. The caller keeps its memory valid while the
 * kernel runs, unless it is a pinned, mapped or managed block of ferry's.
 */
FERRY_API ferry_arg ferry_arg_pointer(const void *pointer);

/**
 * Queues a kernel, and does not wait. When it fails, nothing is launched:
 *
 * - TypeError: the number or a size of the arguments is not the kernel's, or memory is not device
 *   memory. The message counts arguments from 0.
 * - ValueError: an extent below 1, an offset outside its memory, or a stream or memory that belongs
 *   to another device.
 * - CudaAPIError: a block, grid or shared size beyond a limit, which the message names.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_launch_kernel(const ferry_function *function,
                                                         ferry_launch_config config, size_t count,
                                                         const ferry_arg *args);

/** Checks a configuration as a launch does, and binds it. Keeps the function and the stream. */
FERRY_API FERRY_CHECKED ferry_status ferry_function_configure(const ferry_function *self,
                                                              ferry_launch_config config,
                                                              ferry_configured_function **out);

/** ferry_launch_kernel() with the bound configuration. */
FERRY_API FERRY_CHECKED ferry_status ferry_launch_configured(const ferry_configured_function *self,
                                                             size_t count, const ferry_arg *args);

#ifdef __cplusplus
}
#else

/** An extent of one to three axes: FERRY_DIM(16, 16). */
#define FERRY_DIM(...) \
    FERRY_JOIN_(FERRY_JOIN_(FERRY_DIM_, FERRY_COUNT_(__VA_ARGS__)), _)(__VA_ARGS__)

/**
 * A configuration, from two numbers or FERRY_DIM()s and then any other members:
 * FERRY_GRID(blocks, FERRY_DIM(16, 16), .stream = stream, .shared = 1024).
 */
#define FERRY_GRID(...) FERRY_GRID_(__VA_ARGS__, )

/** ferry_forall(), and then any other members: FERRY_FORALL(n, .block.x = 128). */
#define FERRY_FORALL(...) FERRY_FORALL_(__VA_ARGS__, )

/* clang-format off */

/** An argument from a number of the parameter's width, memory, an array, a pointer or an arg. */
#define FERRY_ARG(x)                                                                      \
    _Generic((x),                                                                         \
        bool: ferry_arg_bool_, char: ferry_arg_char_,                                     \
        signed char: ferry_arg_schar_, unsigned char: ferry_arg_uchar_,                   \
        short: ferry_arg_short_, unsigned short: ferry_arg_ushort_,                       \
        int: ferry_arg_int_, unsigned: ferry_arg_uint_,                                   \
        long: ferry_arg_long_, unsigned long: ferry_arg_ulong_,                           \
        long long: ferry_arg_llong_, unsigned long long: ferry_arg_ullong_,               \
        float: ferry_arg_float32, double: ferry_arg_float64,                              \
        ferry_memory *: ferry_arg_whole_, const ferry_memory *: ferry_arg_whole_,         \
        ferry_array *: ferry_arg_array, const ferry_array *: ferry_arg_array,             \
        ferry_arg: ferry_arg_same_, default: ferry_arg_pointer)(x)
/* clang-format on */

/** FERRY_LAUNCH(function, config, ...): ferry_launch_kernel() with up to 31 FERRY_ARG()s. */
#define FERRY_LAUNCH(function, ...)                              \
    ferry_launch_kernel((function), FERRY_FIRST_(__VA_ARGS__, ), \
                        FERRY_REST_(ferry_arg, FERRY_ARG, __VA_ARGS__))

/** FERRY_LAUNCH_CONFIGURED(configured, ...): ferry_launch_configured() in the same way. */
#define FERRY_LAUNCH_CONFIGURED(...)                     \
    ferry_launch_configured(FERRY_FIRST_(__VA_ARGS__, ), \
                            FERRY_REST_(ferry_arg, FERRY_ARG, __VA_ARGS__))

/* The rest serves the macros above. */

#define FERRY_DIM_1_(x) FERRY_DIM_3_(x, 1, 1)
#define FERRY_DIM_2_(x, y) FERRY_DIM_3_(x, y, 1)
#define FERRY_DIM_3_(x, y, z) ((ferry_dim3){(int64_t)(x), (int64_t)(y), (int64_t)(z)})

#define FERRY_AS_DIM_(x)                      \
    _Generic((x), ferry_dim3                  \
             : ferry_dim_same_, unsigned long \
             : ferry_dim_size_, default       \
             : ferry_dim_line_)(x)
#define FERRY_GRID_(blocks, threads, ...) \
    ((ferry_launch_config){               \
        .grid = FERRY_AS_DIM_(blocks), .block = FERRY_AS_DIM_(threads), __VA_ARGS__})
#define FERRY_FORALL_(tasks, ...) \
    ((ferry_launch_config){.grid = FERRY_DIM_1_(tasks), .forall = true, __VA_ARGS__})

#define FERRY_DEFINE_(result, name, type, expression) \
    static inline result name(type value)             \
    {                                                 \
        return expression;                            \
    }
#define FERRY_DEFINE_INTEGER_(name, type) \
    FERRY_DEFINE_(ferry_arg, name, type, ferry_arg_integer((uint64_t)value, sizeof value))

FERRY_DEFINE_(ferry_dim3, ferry_dim_same_, ferry_dim3, value)
FERRY_DEFINE_(ferry_dim3, ferry_dim_size_, unsigned long, FERRY_DIM_1_(value))
FERRY_DEFINE_(ferry_dim3, ferry_dim_line_, int64_t, FERRY_DIM_1_(value))
FERRY_DEFINE_(ferry_arg, ferry_arg_same_, ferry_arg, value)
FERRY_DEFINE_(ferry_arg, ferry_arg_whole_, const ferry_memory *, ferry_arg_memory(value, 0))
FERRY_DEFINE_INTEGER_(ferry_arg_bool_, bool)
FERRY_DEFINE_INTEGER_(ferry_arg_char_, char)
FERRY_DEFINE_INTEGER_(ferry_arg_schar_, signed char)
FERRY_DEFINE_INTEGER_(ferry_arg_uchar_, unsigned char)
FERRY_DEFINE_INTEGER_(ferry_arg_short_, short)
FERRY_DEFINE_INTEGER_(ferry_arg_ushort_, unsigned short)
FERRY_DEFINE_INTEGER_(ferry_arg_int_, int)
FERRY_DEFINE_INTEGER_(ferry_arg_uint_, unsigned)
FERRY_DEFINE_INTEGER_(ferry_arg_long_, long)
FERRY_DEFINE_INTEGER_(ferry_arg_ulong_, unsigned long)
FERRY_DEFINE_INTEGER_(ferry_arg_llong_, long long)
FERRY_DEFINE_INTEGER_(ferry_arg_ullong_, unsigned long long)

#endif

#endif
