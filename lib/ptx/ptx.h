/* The PTX machine: loads and links PTX texts, and runs their kernels on the worker threads, by
 * interpreting them or by translating them for a C compiler. It reaches device memory only through
 * a fy_ptx_memory, and checks every access. */
#ifndef FY_PTX_H
#define FY_PTX_H

#include "base/findings.h"

enum {
    FY_PTX_MAX_TEXT = 256 << 20,
    FY_PTX_MAX_PARAMETER_BYTES = 32764,
    FY_PTX_MAX_BLOCK_THREADS = 1024,
    FY_PTX_MAX_STATIC_SHARED = 48 << 10,
    FY_PTX_MAX_SHARED = 227 << 10, /* static and dynamic together */
    FY_PTX_MAX_LOCAL = 512 << 10,
    FY_PTX_MAX_CALL_DEPTH = 4096
};

/* An allocation. `base` is below 2^63, and equal to `bytes` modulo 16. */
typedef struct fy_ptx_region {
    uint64_t base; /* the address that kernels see */
    size_t size;
    unsigned char *bytes; /* where the host finds it */
    bool writable;
} fy_ptx_region;

typedef struct fy_ptx_memory {
    void *self;
    /* The allocation that holds `address`, if any. Called from any thread; the answer is used until
     * the launch ends. */
    bool (*find)(void *self, uint64_t address, fy_ptx_region *out);
    /* Zeroed, writable memory for one global variable, which `find` then knows. `size` is not 0. */
    ferry_status (*allocate)(void *self, size_t size, fy_ptx_region *out);
    /* NULL if the owner frees all of them together, after the program. */
    void (*release)(void *self, const fy_ptx_region *region);
    /* Optional, for FY_CHECK_ALL: a mark for each byte of the allocation at `base`, aligned as that
     * is modulo 8; or NULL if all of it counts as written. Kernels keep the marks up to date. */
    unsigned char *(*find_marks)(void *self, uint64_t base);
} fy_ptx_memory;

/* Marks. A blank byte counts as such only while it holds FY_PTX_POISON. */
enum {
    FY_PTX_BLANK,
    FY_PTX_WRITTEN
};

/* NaN in every float, and -1 in every integer. */
enum {
    FY_PTX_POISON = 0xff
};

/* A range of global memory that a launch has used in one way. It lasts for the call. */
typedef struct fy_ptx_touch fy_ptx_touch;
struct fy_ptx_touch {
    uint64_t address, size;
    bool writes;
    bool is_strong;     /* atomic or volatile */
    bool has_fenced;    /* the launch has run a fence for the whole device */
    const char *source; /* the kernel, and the line of the first byte's access */
    /* Writes "at offset 8 of argument 1 (out)" for an address in the range. */
    void (*describe)(const fy_ptx_touch *self, uint64_t address, char *text, size_t size);
    const void *detail;
};

typedef struct fy_ptx_source {
    const char *name; /* for messages; may be NULL */
    const char *text; /* ends after `size` bytes, or at a NUL before that */
    size_t size;
} fy_ptx_source;

typedef struct fy_ptx_parameter {
    uint32_t offset;
    uint32_t size;
} fy_ptx_parameter;

typedef struct fy_ptx_kernel {
    const char *name;
    const fy_ptx_parameter *parameters;
    size_t parameter_count;
    size_t parameter_bytes;
    size_t shared_bytes; /* static, with that of the functions that it may call */
    size_t local_bytes;  /* of its own frame */
    size_t const_bytes;  /* of the whole program */
    unsigned max_threads;
    unsigned required_block[3]; /* zeros unless it has .reqntid */
    unsigned target;            /* 90 for sm_90 */
} fy_ptx_kernel;

typedef enum fy_ptx_way {
    FY_PTX_ADAPT,     /* interprets, and compiles in the background once that would pay */
    FY_PTX_INTERPRET, /* runs no compiled code, even if other launches have made some */
    FY_PTX_COMPILE    /* waits for the compiler; interprets if there is none, or it fails */
} fy_ptx_way;

typedef struct fy_ptx_launch {
    unsigned grid[3];
    unsigned block[3];
    size_t dynamic_shared;
    const void *parameters; /* parameter_bytes bytes, laid out as the kernel's `parameters` say */
    bool cooperative;       /* all blocks may wait for each other, and grid sync works */
    uint8_t shared_fill;    /* what each byte of a block's shared memory starts as */
    uint64_t max_turns;     /* fails a launch whose loops have given way this often; 0: no limit */
    fy_ptx_way way;
    /* FY_CHECK_POISON poisons local memory. FY_CHECK_ALL interprets, whatever `way` says. */
    fy_check_level checks;
    /* Optional, for FY_CHECK_ALL: what reports call the parameters, any of which may be NULL; and
     * a function that is told all that the launch has touched, once it has ended without a fault.
     */
    const char *const *parameter_names;
    void (*note_touch)(void *owner, const fy_ptx_touch *touch);
    void *owner;
} fy_ptx_launch;

typedef struct fy_ptx_program fy_ptx_program;

/*
 * Parses and links `count` texts, and allocates and initialises their globals. Keeps a copy of
 * `*memory`, and nothing of `sources`. PTX that is malformed or does not link is a LinkerError; PTX
 * that needs a feature that the interpreter lacks is a NotImplementedError. Both give the line.
 */
FERRY_CHECKED ferry_status fy_ptx_load(const fy_ptx_source *sources, size_t count,
                                       const fy_ptx_memory *memory, fy_ptx_program **out);

/* Releases the globals too. NULL is fine. No launch of the program may be running. */
void fy_ptx_free(fy_ptx_program *program);

/* The kernels in order of definition; NULL after the last. */
const char *fy_ptx_kernel_name(const fy_ptx_program *program, size_t index);

/* The kernel lasts as long as the program. KeyError if there is none; LinkerError if it needs too
 * much shared memory. */
FERRY_CHECKED ferry_status fy_ptx_find_kernel(fy_ptx_program *program, const char *name,
                                              const fy_ptx_kernel **out);

/* A .global or .const variable. KeyError if there is none. */
FERRY_CHECKED ferry_status fy_ptx_find_global(const fy_ptx_program *program, const char *name,
                                              fy_ptx_region *out);

/* Whether the kernel accepts the launch's shape and shared memory; a CudaAPIError if not. */
FERRY_CHECKED ferry_status fy_ptx_check_launch(const fy_ptx_kernel *kernel,
                                               const fy_ptx_launch *launch);

/*
 * Checks the launch and runs it to its end, on this thread and FY_KERNEL_CREW. A fault is a
 * CudaAPIError that names the kernel, thread, block and line, and leaves the program usable.
 * Launches may run at the same time.
 */
FERRY_CHECKED ferry_status fy_ptx_run(const fy_ptx_kernel *kernel, const fy_ptx_launch *launch);

/* Whether the kernel's latest launch to end ran compiled code, and why. The reason lasts as long as
 * the program. */
bool fy_ptx_was_compiled(const fy_ptx_kernel *kernel, const char **reason);

/* Whether there is a C compiler. The details name it and the cache, or say what is missing. */
bool fy_ptx_can_compile(const char **details);

/* The way that FERRY_CPU_KERNELS asks for. ValueError if it names none. */
FERRY_CHECKED ferry_status fy_ptx_read_way(fy_ptx_way *out);

#endif
