#include "bench/pocl.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* The few parts of OpenCL 1.2 that are used, so that building needs none of its headers. */
enum {
    PLATFORM_NAME = 0x902,
    DEVICE_TYPE_CPU = 1 << 1,
    MEM_COPY_HOST_PTR = 1 << 5,
    MAX_PLATFORMS = 16
};

#define FUNCTIONS(X)                                                                              \
    X(int, GetPlatformIDs, unsigned, void **, unsigned *)                                         \
    X(int, GetPlatformInfo, void *, unsigned, size_t, void *, size_t *)                           \
    X(int, GetDeviceIDs, void *, uint64_t, unsigned, void **, unsigned *)                         \
    X(void *, CreateContext, const intptr_t *, unsigned, void **, void *, void *, int *)          \
    X(void *, CreateCommandQueue, void *, void *, uint64_t, int *)                                \
    X(void *, CreateProgramWithSource, void *, unsigned, const char **, const size_t *, int *)    \
    X(int, BuildProgram, void *, unsigned, void **, const char *, void *, void *)                 \
    X(void *, CreateKernel, void *, const char *, int *)                                          \
    X(void *, CreateBuffer, void *, uint64_t, size_t, void *, int *)                              \
    X(int, SetKernelArg, void *, unsigned, size_t, const void *)                                  \
    X(int, EnqueueNDRangeKernel, void *, void *, unsigned, const size_t *, const size_t *,        \
      const size_t *, unsigned, void *, void *)                                                   \
    X(int, EnqueueReadBuffer, void *, void *, unsigned, size_t, size_t, void *, unsigned, void *, \
      void *)                                                                                     \
    X(int, Finish, void *)                                                                        \
    X(int, ReleaseMemObject, void *)                                                              \
    X(int, ReleaseKernel, void *)

#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
#define FIND(result, name, ...) &&(*(void **)&cl.name = dlsym(library, "cl" #name))

static struct {
    FUNCTIONS(DECLARE)
} cl;

static void *context, *queue, *program;

#define CL(name, ...) (cl.name(__VA_ARGS__) == 0 ? (void)0 : die("cl%s failed", #name))
#define MADE(name, ...) made(cl.name(__VA_ARGS__, NULL), #name)

static void *made(void *object, const char *name)
{
    if (!object)
        die("cl%s failed", name);
    return object;
}

static void *find_device(void)
{
    void *library = dlopen("libOpenCL.so.1", RTLD_NOW);
    void *platforms[MAX_PLATFORMS];
    unsigned count = 0;
    if (!(library FUNCTIONS(FIND)) || cl.GetPlatformIDs(MAX_PLATFORMS, platforms, &count) != 0)
        return NULL;
    for (unsigned i = 0; i < count && i < MAX_PLATFORMS; i++) {
        char name[256] = "";
        void *device = NULL;
        if (cl.GetPlatformInfo(platforms[i], PLATFORM_NAME, sizeof name, name, NULL) == 0 &&
            strcmp(name, "Portable Computing Language") == 0 &&
            cl.GetDeviceIDs(platforms[i], DEVICE_TYPE_CPU, 1, &device, NULL) == 0)
            return device;
    }
    return NULL;
}

bool pocl_open(const char *path)
{
    /* The variable has the first name up to PoCL 3, and the second since. */
    setenv("POCL_MAX_PTHREAD_COUNT", "1", 1);
    setenv("POCL_CPU_MAX_CU_COUNT", "1", 1);
    void *device = find_device();
    if (!device)
        return false;
    FILE *file = fopen(path, "re");
    char *text = NULL;
    if (!file || getdelim(&text, &(size_t){0}, '\0', file) < 0)
        die("cannot read %s", path);
    fclose(file);
    context = MADE(CreateContext, NULL, 1, &device, NULL, NULL);
    queue = MADE(CreateCommandQueue, context, device, 0);
    program = MADE(CreateProgramWithSource, context, 1, (const char **)&text, NULL);
    CL(BuildProgram, program, 1, &device, "", NULL, NULL);
    free(text);
    return true;
}

void pocl_prepare(pocl_launch *self, const char *name, ferry_array *const arrays[3], int n)
{
    self->kernel = MADE(CreateKernel, program, name);
    for (unsigned i = 0; i < COUNT(self->buffers); i++) {
        self->buffers[i] = MADE(CreateBuffer, context, MEM_COPY_HOST_PTR,
                                ferry_array_nbytes(arrays[i]), ferry_array_data(arrays[i]));
        CL(SetKernelArg, self->kernel, i, sizeof self->buffers[i], &self->buffers[i]);
    }
    CL(SetKernelArg, self->kernel, COUNT(self->buffers), sizeof n, &n);
}

void pocl_run(void *launch)
{
    const pocl_launch *self = launch;
    CL(EnqueueNDRangeKernel, queue, self->kernel, 2, NULL, self->threads, self->block, 0, NULL,
       NULL);
    CL(Finish, queue);
}

void pocl_read_result(const pocl_launch *self, ferry_array *out)
{
    CL(EnqueueReadBuffer, queue, self->buffers[2], true, 0, ferry_array_nbytes(out),
       ferry_array_data(out), 0, NULL, NULL);
}

void pocl_release(pocl_launch *self)
{
    for (size_t i = 0; i < COUNT(self->buffers); i++)
        CL(ReleaseMemObject, self->buffers[i]);
    CL(ReleaseKernel, self->kernel);
}
