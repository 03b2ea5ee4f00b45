/* A kernel: a name with an overload for each signature, loaded on each device that calls it. */
#ifndef FY_NUMBA_KERNEL_H
#define FY_NUMBA_KERNEL_H

#include <pthread.h>

#include <ferry/numba.h>

#include "base/object.h"
#include "compat/numba/signature.h"

/* The one variable in which numba-cuda-mlir's kernels leave the code of an exception. */
#define FY_MLIR_ERROR_CODE "__numba_cuda_mlir_error_code"

/* An overload's code in one context. */
typedef struct fy_instance {
    struct fy_instance *next;
    const ferry_context *context; /* kept by the function */
    bool only_device;             /* no other context can be meant */
    ferry_function *function;
    unsigned flags;           /* that every launch needs */
    fy_abi abi;               /* the overload's */
    ferry_memory *error_code; /* NULL unless it is a debug kernel */
    pthread_mutex_t turn;     /* to use the error variables */
} fy_instance;

/* A device array that the Python captured. */
typedef struct fy_capture {
    fy_span name;             /* in the overload's lines */
    const ferry_array *array; /* held; NULL until one is bound */
} fy_capture;

typedef struct fy_overload {
    fy_signature signature;
    fy_abi abi;
    int nparameters; /* those of the arguments, and then those of the captures */
    fy_capture *captures;
    size_t ncaptures;
    fy_signature capture_types; /* one for each */
    char *description;          /* the signature as text */
    char *entry;
    char *lines; /* its part of an export; NULL if its code is the kernel's image */
    _Atomic(fy_instance *) instances; /* only ever grows, at the front */
} fy_overload;

struct ferry_kernel {
    fy_object object;
    char *name;
    char *image; /* bare PTX or a cubin; NULL for an export */
    size_t image_size;
    fy_overload *overloads;
    size_t noverloads, capacity;
    int most_slots;         /* that fy_bind() needs for any overload */
    struct fy_ufunc *ufunc; /* NULL unless it is a ufunc or a reducer */
};

extern const fy_class fy_kernel_class;

/* The overload's lines, which are empty unless it came from an export. */
static inline fy_span fy_overload_lines(const fy_overload *self)
{
    return fy_span_of(self->lines ? self->lines : "");
}

/* The Python name of an argument; the captures follow the last. It is empty for bare code. */
fy_span fy_overload_argument_name(const fy_overload *self, int position);

/* The position, counted in the same way, of the argument that a parameter is a part of. */
int fy_overload_argument_holding(const fy_overload *self, int parameter);

/* These give a new kernel the overloads that have this name and agree with this signature, and
 * load them. Either may be NULL. `lines` are from fy_archive_open(). */
FERRY_CHECKED ferry_status fy_search_export(ferry_kernel *kernel, fy_span lines, const char *name,
                                            const char *signature);
FERRY_CHECKED ferry_status fy_search_bare(ferry_kernel *kernel, fy_span image, const char *name,
                                          const char *signature);

/* Lists the captures in the overload's lines. */
FERRY_CHECKED ferry_status fy_captures_read(fy_overload *self);
void fy_captures_free(fy_overload *self);

/* Fills in the captures' part of all `parameters`. ValueError if one has no array. */
FERRY_CHECKED ferry_status fy_captures_pass(const ferry_kernel *kernel, const fy_overload *overload,
                                            ferry_arg *parameters);

/* Links and loads an overload's code, or with a NULL overload the kernel's image. */
FERRY_CHECKED ferry_status fy_kernel_link(const ferry_kernel *self, const fy_overload *overload,
                                          ferry_context *context, ferry_module **out);

/* Makes the overload's instance in the context of `module`, which holds its code. */
FERRY_CHECKED ferry_status fy_instance_add(const ferry_kernel *kernel, fy_overload *overload,
                                           ferry_module *module);

/* The overload's instance in the stream's context, or else the current one. It is borrowed. */
FERRY_CHECKED ferry_status fy_instance_get(const ferry_kernel *kernel, fy_overload *overload,
                                           const ferry_stream *stream, fy_instance **out);

void fy_instances_free(fy_instance *first);

/* ferry_kernel_call(). After a failure `*misconfigured`, unless it is NULL, tells a grid or a block
 * that was refused from any other cause, such as a fault of the kernel. */
FERRY_CHECKED ferry_status fy_kernel_call(const ferry_kernel *self,
                                          const ferry_launch_config *config, size_t count,
                                          const ferry_kernel_arg *args, bool *misconfigured);

/* Launches a debug kernel, waits for it, and reports what it raised. */
FERRY_CHECKED ferry_status fy_launch_debug(const ferry_kernel *kernel, const fy_overload *overload,
                                           fy_instance *instance, ferry_launch_config config,
                                           const ferry_arg *parameters);

/* Sets the instance's `error_code`, if its kernel reports exceptions. `code` is what was loaded. */
FERRY_CHECKED ferry_status fy_find_error_code(const fy_overload *overload, fy_span code,
                                              fy_instance *instance);

#endif
