/* A back end's modules and launches. The rules at the top of backend.h hold here too. */
#ifndef FY_MODULES_H
#define FY_MODULES_H

#include <ferry/linker.h>

#include "backend/backend.h"

typedef struct fy_program fy_program; /* a loaded module; each back end casts it */

enum {
    FY_LOG_SIZE = 16384,
    FY_FUNCTION_ATTRIBUTES = FERRY_FUNCTION_MAX_DYNAMIC_SHARED + 1
};

/* One input. It is never CUDA C or LTO IR, and has a NUL after its `size` bytes. */
typedef struct fy_code {
    ferry_code_kind kind;
    char *name; /* for messages */
    char *data;
    size_t size;
} fy_code;

typedef struct fy_link {
    const fy_code *inputs; /* at least one */
    size_t count;
    int max_registers; /* 0: no limit */
    bool lineinfo;
    char *info_log, *error_log; /* FY_LOG_SIZE zeroed bytes each, which `load` may fill */
} fy_link;

typedef struct fy_kernel {
    void *detail;              /* the back end's own, which lasts as long as the program */
    void *handle;              /* the CUfunction, or NULL */
    int parameter_count;       /* -1 if the back end cannot tell */
    uint32_t *parameter_sizes; /* from fy_malloc(), or NULL; the caller frees it */
    int attributes[FY_FUNCTION_ATTRIBUTES]; /* indexed by ferry_function_attr */
} fy_kernel;

/* Its sizes are positive, and within the limits of every CUDA device and of the kernel. */
typedef struct fy_launch {
    unsigned grid[3], block[3];
    unsigned shared;
    bool cooperative; /* and then the grid fits the occupancy times MULTIPROCESSOR_COUNT */
    void **values;    /* one pointer for each parameter, to a value of its size; to be copied */
} fy_launch;

/* Writes what a parameter is called in the source, such as "argument 1 (out)". */
typedef void fy_parameter_namer(const void *namer, int parameter, char *text, size_t size);

struct fy_module_operations {
    /* Keeps nothing of `link`. Code that does not load is a LinkerError whose message has the log;
     * a kind of code that the back end cannot run is a NotImplementedError. */
    ferry_status (*load)(fy_native_context *native, const fy_link *link, fy_program **out);
    /* No launch of it is queued or running. May wait for the whole device. */
    void (*unload)(fy_program *program);
    /* In any order, and NULL after the last. The names last as long as the program. */
    const char *(*kernel_name)(const fy_program *program, size_t index);
    /* Fills a zeroed `out`, or gives a KeyError. Calls on one program never overlap. */
    ferry_status (*find_kernel)(fy_program *program, const char *name, fy_kernel *out);
    /* A KeyError if there is none. The address is then acquired as a foreign range. */
    ferry_status (*find_global)(fy_program *program, const char *name, fy_address *address,
                                size_t *size);

    /* Optional: preferences, which change no result. */
    ferry_status (*set_cache)(const fy_kernel *kernel, ferry_cache_preference preference);
    ferry_status (*set_carveout)(const fy_kernel *kernel, int percent);

    /* The blocks that one multiprocessor holds at once.
     * The kernel allows `threads` and `shared`. */
    ferry_status (*occupancy)(const fy_kernel *kernel, int threads, size_t shared, int *out);
    ferry_status (*launch)(fy_queue *queue, const fy_kernel *kernel, const fy_launch *launch);

    /* Optional, for a back end that may interpret: see ferry_function_is_compiled(). */
    bool (*is_compiled)(const fy_kernel *kernel, const char **reason);
    /* Optional, for one whose reports of faults name parameters. It keeps nothing of `namer`. */
    ferry_status (*name_parameters)(const fy_kernel *kernel, fy_parameter_namer *name,
                                    const void *namer);
};

extern const struct fy_module_operations fy_cpu_modules;
extern const struct fy_module_operations fy_cuda_modules;

#endif
