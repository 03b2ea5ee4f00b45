/**
 * Modules: compiled device code, with its kernels and its global variables.
 *
 * Loading waits for the compiler, and perhaps for the device. It keeps nothing of its input. Code
 * that does not load is a LinkerError with the compiler's log. The CPU back end runs PTX alone, and
 * refuses other code with a NotImplementedError.
 *
 * ferry_release() unloads a module, once its functions, its globals and its queued launches are
 * finished with.
 */
#ifndef FERRY_MODULE_H
#define FERRY_MODULE_H

#include <ferry/core.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ferry_module ferry_module;
typedef struct ferry_function ferry_function;

/** What ferry_function_attribute() reports. Later releases may add more. */
typedef enum ferry_function_attr {
    FERRY_FUNCTION_REGS = 0,              /* registers for each thread */
    FERRY_FUNCTION_SHARED = 1,            /* bytes of static shared memory for each block */
    FERRY_FUNCTION_LOCAL = 2,             /* bytes of local memory for each thread */
    FERRY_FUNCTION_CONST = 3,             /* bytes of constant memory */
    FERRY_FUNCTION_MAX_THREADS = 4,       /* in a block */
    FERRY_FUNCTION_MAX_DYNAMIC_SHARED = 5 /* bytes that a launch may ask for */
} ferry_function_attr;

/** How to divide on-chip memory. Asking for both SHARED and CACHE is asking for EQUAL. */
typedef enum ferry_cache_preference {
    FERRY_PREFER_NONE = 0,
    FERRY_PREFER_SHARED = 1,
    FERRY_PREFER_CACHE = 2,
    FERRY_PREFER_EQUAL = 3
} ferry_cache_preference;

/** Loads PTX text, which ends in a NUL. ValueError above 256 MiB. */
FERRY_API FERRY_CHECKED ferry_status ferry_create_module_ptx(ferry_context *context,
                                                             const char *ptx, ferry_module **out);

/** Loads PTX, a cubin or a fatbin, told apart by their content. PTX needs no NUL here. */
FERRY_API FERRY_CHECKED ferry_status ferry_create_module_image(ferry_context *context,
                                                               const void *image, size_t size,
                                                               ferry_module **out);

/** Compiles CUDA C as ferry_nvrtc_compile() does, and loads it. `options` may be NULL. */
FERRY_API FERRY_CHECKED ferry_status ferry_create_module_cu(ferry_context *context,
                                                            const char *source,
                                                            const char *const *options,
                                                            ferry_module **out);

/** Loads an image from a file, or CUDA C if its name ends in ".cu". OSError if it is unreadable. */
FERRY_API FERRY_CHECKED ferry_status ferry_create_module_file(ferry_context *context,
                                                              const char *path, ferry_module **out);

/** The module's context. */
FERRY_API ferry_context *ferry_module_context(const ferry_module *self);

/** What the compilers said while they made the module, such as warnings. Often "". */
FERRY_API const char *ferry_module_info_log(const ferry_module *self);

/** The number of its kernels. A driver before CUDA 12.4 lists only those that came as PTX. */
FERRY_API size_t ferry_module_kernel_count(const ferry_module *self);

/** The entry name of a kernel, in strcmp() order; NULL past the last. */
FERRY_API const char *ferry_module_kernel_name(const ferry_module *self, size_t index);

/**
 * A kernel by its exact entry name, ready to launch. It keeps the module. The first lookup may wait
 * for the device. An unknown name is a CudaAPIError that lists the kernels.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_module_get_function(ferry_module *self, const char *name,
                                                               ferry_function **out);

/**
 * A global or constant variable, as device memory for the ordinary copies, fills and launches. It
 * keeps the module. CudaAPIError if there is none of that name.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_module_get_global_symbol(ferry_module *self,
                                                                    const char *name,
                                                                    ferry_memory **out);

/** The kernel's entry name. */
FERRY_API const char *ferry_function_name(const ferry_function *self);

/** The module that holds it. */
FERRY_API ferry_module *ferry_function_module(const ferry_function *self);

/** Its CUfunction, for other libraries; NULL on the CPU back end. */
FERRY_API void *ferry_function_handle(const ferry_function *self);

/**
 * The number of its parameters. It is -1 for a kernel that came as machine code to a driver before
 * CUDA 12.4, and the arguments of such a kernel are trusted.
 */
FERRY_API int ferry_function_parameter_count(const ferry_function *self);

/** The size in bytes of a parameter, counted from 0; 0 if there is no such parameter. */
FERRY_API size_t ferry_function_parameter_size(const ferry_function *self, int index);

/**
 * Whether it runs as machine code. On a GPU it always does. The CPU back end interprets a kernel
 * until compiling it would pay, and answers for the latest launch that has ended. Unless `reason`
 * is NULL it gets a phrase that says why, which lasts as long as the function. It does not wait.
 */
FERRY_API bool ferry_function_is_compiled(const ferry_function *self, const char **reason);

/**
 * Whether the CPU back end finds a C compiler for kernels. Unless `details` is NULL it gets a
 * phrase that names the compiler and the cache, or what is missing, and is never freed. It starts
 * no process.
 */
FERRY_API bool ferry_cpu_has_compiler(const char **details);

/** One of its attributes. ValueError for an unknown one. */
FERRY_API FERRY_CHECKED ferry_status ferry_function_attribute(const ferry_function *self,
                                                              ferry_function_attr attribute,
                                                              int *out);

/** States a preference for later launches of the kernel. ValueError for an unknown one. */
FERRY_API FERRY_CHECKED ferry_status ferry_function_cache_config(ferry_function *self,
                                                                 ferry_cache_preference preference);

/** Prefers this percentage of on-chip memory as shared, or -1 for the default. Or ValueError. */
FERRY_API FERRY_CHECKED ferry_status ferry_function_set_shared_memory_carveout(ferry_function *self,
                                                                               int percent);

/**
 * How many blocks of `block_size` threads, with `shared` bytes of dynamic shared memory each, one
 * multiprocessor holds at once: 0 if the kernel cannot have such a block. ValueError unless
 * `block_size` is positive.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_get_active_blocks_per_multiprocessor(
    const ferry_function *function, int block_size, size_t shared, int *out);

/** The same for the whole device, which is the largest grid of a cooperative launch. */
FERRY_API FERRY_CHECKED ferry_status ferry_max_cooperative_grid_blocks(
    const ferry_function *function, int block_size, size_t shared, int *out);

/**
 * The largest block size, up to `block_size_limit` (0: the kernel's own), among those that keep the
 * most threads resident, and the smallest grid that then fills the device. ValueError for a
 * negative limit, and CudaAPIError if no block can have `shared` bytes.
 */
FERRY_API FERRY_CHECKED ferry_status
ferry_get_max_potential_block_size(const ferry_function *function, size_t shared,
                                   int block_size_limit, int *grid_size, int *block_size);

#ifdef __cplusplus
}
#endif

#endif
