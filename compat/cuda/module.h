/* Modules, whose kernels run on the PTX interpreter. */
#ifndef STANDIN_MODULE_H
#define STANDIN_MODULE_H

#include "compat/cuda/driver.h"

struct CUmod_st {
    CUcontext context;
    char *text; /* a fatbin's PTX, until it is needed: most tests never run the library's kernels */
    fy_ptx_program *program;
    CUfunction functions;
    _Atomic int launches; /* queued or running */
};

struct CUfunc_st {
    CUmodule module;
    const fy_ptx_kernel *kernel; /* NULL until it is needed */
    int max_dynamic_shared;
    bool loaded;
    CUfunction next;
    char name[];
};

/* Sets `kernel`. The function must be of the current context. */
CUresult function_prepare(CUfunction self);

#endif
