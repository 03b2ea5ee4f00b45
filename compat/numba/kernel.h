/* A kernel: a name with an overload for each signature, loaded on each device that calls it. */
#ifndef FY_NUMBA_KERNEL_H
#define FY_NUMBA_KERNEL_H

#include <pthread.h>

#include <ferry/numba.h>

#include "base/object.h"
#include "compat/numba/signature.h"

/* An overload's code in one context. */
typedef struct fy_instance {
    struct fy_instance *next;
    const ferry_context *context; /* kept by the function */
    bool only_device;             /* no other context can be meant */
    ferry_function *function;
    unsigned flags;           /* that every launch needs */
    ferry_memory *error_code; /* NULL unless it is a debug kernel */
    pthread_mutex_t turn;     /* to use the error variables */
} fy_instance;

typedef struct fy_overload {
    fy_signature signature;
    int nparameters;
    char *description; /* the signature as text */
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
    int most_parameters; /* of any overload */
};

extern const fy_class fy_kernel_class;

/* The overload's lines, which are empty unless it came from an export. */
static inline fy_span fy_overload_lines(const fy_overload *self)
{
    return fy_span_of(self->lines ? self->lines : "");
}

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

/* Launches a debug kernel, waits for it, and reports what it raised. */
FERRY_CHECKED ferry_status fy_launch_debug(const ferry_kernel *kernel, const fy_overload *overload,
                                           fy_instance *instance, ferry_launch_config config,
                                           const ferry_arg *parameters);

/* One of a debug kernel's variables, by what follows the entry's name: "__errcode__". */
FERRY_CHECKED ferry_status fy_debug_variable(const ferry_function *function, const char *suffix,
                                             ferry_memory **out);

#endif
