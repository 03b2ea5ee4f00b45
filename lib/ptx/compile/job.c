#include "ptx/compile/job.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/thread.h"
#include "ptx/compile/compiler.h"

void fy_ptx_job_release(fy_ptx_job *self)
{
    if (!self || !atomic_exchange(&self->one_has_left, true))
        return;
    if (self->library)
        dlclose(self->library);
    free(self->text);
    free(self);
}

static void finish(fy_ptx_job *self, ferry_status status)
{
    self->status = status;
    if (status != FERRY_OK)
        (void)snprintf(self->message, sizeof self->message, "%.1000s", fy_cause());
    fy_ptx_job_release(self);
}

static ferry_status work(fy_ptx_job *self)
{
    const fy_ptx_compiler *compiler = fy_ptx_find_compiler();
    self->library = fy_ptx_load_cached(compiler, self->text);
    self->was_cached = self->library;
    return self->library || !self->seconds
               ? FERRY_OK
               : fy_ptx_compile(compiler, self->text, self->seconds, &self->library);
}

void fy_ptx_job_run(fy_ptx_job *self)
{
    finish(self, work(self));
}

/* One compiler at a time leaves the other cores to the kernels. */
static void *serve(void *argument)
{
    static pthread_mutex_t compiling = PTHREAD_MUTEX_INITIALIZER;
    fy_ptx_job *self = argument;
    const bool may_compile = self->seconds;
    pthread_setname_np(pthread_self(), "ferry-compiler");
    if (may_compile)
        pthread_mutex_lock(&compiling);
    const bool is_wanted = !atomic_load(&self->one_has_left);
    const ferry_status status = is_wanted ? work(self) : FERRY_OK;
    if (may_compile)
        pthread_mutex_unlock(&compiling);
    finish(self, status);
    return NULL;
}

void fy_ptx_job_start(fy_ptx_job *self)
{
    ferry_status status = fy_thread_start(serve, self);
    if (status != FERRY_OK)
        finish(self, status);
}
