/* NVRTC, opened at run time. Its few functions are declared here,
 * so no toolkit is needed to build. */
#ifndef FY_NVRTC_LIBRARY_H
#define FY_NVRTC_LIBRARY_H

#include <limits.h>

#include <ferry/core.h>

typedef struct fy_nvrtc_program fy_nvrtc_program;

/* Values of nvrtcResult. */
enum {
    FY_NVRTC_SUCCESS = 0,
    FY_NVRTC_OUT_OF_MEMORY = 1
};

#define FY_NVRTC_SYMBOLS(X)                                                                  \
    X(const char *, GetErrorString, int result)                                              \
    X(int, Version, int *major, int *minor)                                                  \
    X(int, GetNumSupportedArchs, int *count)                                                 \
    X(int, GetSupportedArchs, int *architectures)                                            \
    X(int, CreateProgram, fy_nvrtc_program **out, const char *source, const char *name,      \
      int header_count, const char *const *headers, const char *const *header_names)         \
    X(int, DestroyProgram, fy_nvrtc_program **program)                                       \
    X(int, CompileProgram, fy_nvrtc_program *program, int count, const char *const *options) \
    X(int, GetPTXSize, fy_nvrtc_program *program, size_t *size)                              \
    X(int, GetPTX, fy_nvrtc_program *program, char *text)                                    \
    X(int, GetProgramLogSize, fy_nvrtc_program *program, size_t *size)                       \
    X(int, GetProgramLog, fy_nvrtc_program *program, char *text)

#define FY_NVRTC_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);

typedef struct fy_nvrtc {
    FY_NVRTC_SYMBOLS(FY_NVRTC_MEMBER)
    char headers[PATH_MAX];      /* the toolkit's folder of them, or "" */
    char cccl_headers[PATH_MAX]; /* where CUDA's C++ library is, if it is not among those */
} fy_nvrtc;

/* Sets the folders of the headers that go with the library at that path, which may be NULL. */
void fy_nvrtc_find_headers(const char *library, fy_nvrtc *out);

/* The library lasts for ever. After a CudaSupportError, the next call looks for it again. */
FERRY_CHECKED ferry_status fy_nvrtc_open(const fy_nvrtc **out);

#endif
