/**
 * The linker, which makes one module of several inputs, and NVRTC, which makes PTX of CUDA C.
 *
 * A linker copies each input as it is added. One thread at a time may use it. NVRTC is opened on
 * first use and needs no GPU or driver; FERRY_NVRTC gives the path of its library.
 */
#ifndef FERRY_LINKER_H
#define FERRY_LINKER_H

#include <ferry/module.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ferry_linker ferry_linker;

/** Kinds of input, with the extensions of their files. */
typedef enum ferry_code_kind {
    FERRY_CODE_PTX = 1,     /* .ptx */
    FERRY_CODE_CU = 2,      /* .cu: CUDA C, compiled when it is added */
    FERRY_CODE_CUBIN = 3,   /* .cubin */
    FERRY_CODE_FATBIN = 4,  /* .fatbin */
    FERRY_CODE_OBJECT = 5,  /* .o: a host object with relocatable device code */
    FERRY_CODE_LIBRARY = 6, /* .a, .lib: an archive of those */
    FERRY_CODE_LTOIR = 7    /* .ltoir: a NotImplementedError, since the driver cannot link it */
} ferry_code_kind;

/** Flags of a linker. */
enum {
    FERRY_LINK_LINEINFO = 1 /* keeps source lines, for profilers */
};

/** A linker for a context. `max_registers` limits each thread of PTX kernels; 0 is no limit. */
FERRY_API FERRY_CHECKED ferry_status ferry_linker_create(ferry_context *context, int max_registers,
                                                         unsigned flags, ferry_linker **out);

/**
 * Adds an input from memory. `name` is for messages, and may be NULL. ValueError for an unknown
 * kind, an empty input, or more than 256 MiB of text. CUDA C fails as in ferry_nvrtc_compile().
 */
FERRY_API FERRY_CHECKED ferry_status ferry_linker_add_data(ferry_linker *self, const void *data,
                                                           size_t size, ferry_code_kind kind,
                                                           const char *name);

/** Adds PTX text, which ends in a NUL. */
FERRY_API FERRY_CHECKED ferry_status ferry_linker_add_ptx(ferry_linker *self, const char *ptx,
                                                          const char *name);

/** Compiles and adds CUDA C, which ends in a NUL. */
FERRY_API FERRY_CHECKED ferry_status ferry_linker_add_cu(ferry_linker *self, const char *source,
                                                         const char *name);

/** Adds a file of the given kind. OSError if it is unreadable. */
FERRY_API FERRY_CHECKED ferry_status ferry_linker_add_file(ferry_linker *self, const char *path,
                                                           ferry_code_kind kind);

/** Adds a file of the kind that its extension names. RuntimeError for none, or an unknown one. */
FERRY_API FERRY_CHECKED ferry_status ferry_linker_add_file_guess_ext(ferry_linker *self,
                                                                     const char *path);

/**
 * Links what has been added, and loads it as a module. A LinkerError has the log; more inputs may
 * then be added, and the call made again. ValueError if there are none.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_linker_complete(ferry_linker *self, ferry_module **out);

/** The latest link's remarks. The text lasts until the next link. ValueError before the first. */
FERRY_API FERRY_CHECKED ferry_status ferry_linker_info_log(const ferry_linker *self,
                                                           const char **out);

/** The latest link's errors, or "", in the same way. */
FERRY_API FERRY_CHECKED ferry_status ferry_linker_error_log(const ferry_linker *self,
                                                            const char **out);

/** NVRTC's version. CudaSupportError if its library cannot be opened. */
FERRY_API FERRY_CHECKED ferry_status ferry_nvrtc_get_version(int *major, int *minor);

/**
 * Compiles CUDA C to relocatable PTX for the context's device, with the toolkit's headers on the
 * include path. `name` may be NULL, and so may `options`, a list of NVRTC's that ends in NULL.
 * `ptx`, and `log` unless it is NULL, get pageable memory that holds text and a NUL. Source that
 * does not compile is an NvrtcError with the log; a missing NVRTC is a CudaSupportError.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_nvrtc_compile(ferry_context *context, const char *source,
                                                         const char *name,
                                                         const char *const *options,
                                                         ferry_memory **ptx, ferry_memory **log);

#ifdef __cplusplus
}
#endif

#endif
