/* Modules, whose kernels run on the PTX machine. All of these need the lock. */
#ifndef CUDA_MODULE_H
#define CUDA_MODULE_H

#include "compat/cuda/driver.h"
#include "compat/cuda/image.h"

struct CUmod_st {
    CUcontext context;
    char *text;    /* a fatbin's PTX, until it is needed: most of its kernels may never run */
    char *entries; /* the names of that text's kernels, each between spaces */
    fy_ptx_program *program;
    CUfunction functions;
    _Atomic int launches; /* queued or running */
    CUlibrary library;    /* that owns it, or NULL */
    CUmodule next;        /* of the library's */
};

struct CUfunc_st {
    CUmodule module;
    const fy_ptx_kernel *kernel; /* NULL until it is needed */
    int max_dynamic_shared, carveout;
    bool loaded;
    CUfunction next;
    char name[];
};

/* Where the caller wants to read why code does not load. Without one, that is said. */
typedef struct log_buffer {
    char *text;
    size_t size;
} log_buffer;

/* Finds the error log among a call's options, and empties both logs. */
log_buffer error_log(unsigned count, const CUjit_option *options, void *const *values);

/* find_ptx(), with the reason for a failure in the log. */
CUresult read_code(const char *name, const void *code, size_t size, log_buffer log, fy_span *out);

/* The caller frees `*data`, which has a NUL after it. */
CUresult read_code_file(const char *path, char **data, size_t *size);

/* Links the texts of an image, with grid sync if they import it. */
CUresult compile_image(CUcontext context, fy_span code, log_buffer log, fy_ptx_program **out);

CUresult module_new(CUcontext context, fy_span code, bool lazy, log_buffer log, CUmodule *out);

/* Waits for its launches. */
void module_free(CUmodule self);

CUresult module_function(CUmodule self, const char *name, CUfunction *out);

/* `address` and `size` may be NULL. */
CUresult module_global(CUmodule self, const char *name, CUdeviceptr *address, size_t *size);

/* Sets `kernel`. */
CUresult function_prepare(CUfunction self);

/* The prepared function of a library's kernel in a context. */
CUresult kernel_function(CUkernel kernel, CUcontext context, CUfunction *out);

/* The prepared function behind the handle of one, or of a kernel. It must be of the context. */
CUresult function_find(CUfunction handle, CUcontext context, CUfunction *out);

/* How many blocks of that size a multiprocessor holds: 0 if they cannot be launched. */
size_t resident_blocks(CUfunction function, size_t threads, size_t shared);

#endif
