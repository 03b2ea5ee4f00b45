#include "compat/cuda/exec/front.h"

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "compat/cuda/image.h"

/* From nvJitLink.h, which not every toolkit has. */
enum {
    SUCCESS = 0,
    INVALID_INPUT = 3,
    INTERNAL = 6
};

enum {
    INPUT_CUBIN = 1,
    INPUT_PTX,
    INPUT_LTOIR,
    INPUT_FATBIN,
    INPUT_OBJECT,
    INPUT_LIBRARY,
    INPUT_ANY = 10
};

typedef struct input {
    struct input *next;
    int type;
    size_t size;
    char *name;
    char data[]; /* with a NUL after it */
} input;

/* The caller holds the real handle, so that the calls that the front leaves alone still work. */
typedef struct link_state {
    struct link_state *next;
    void *handle;
    char **options;
    uint32_t option_count;
    bool wants_ptx; /* and not a cubin, so the real link does it all */
    input *inputs;
    image image;
    char *errors; /* what the error log holds in place of the real one's, or NULL */
} link_state;

typedef int size_getter(void *handle, size_t *size);
typedef int getter(void *handle, char *out);

static struct {
    int (*Create)(void **handle, uint32_t count, const char *const *options);
    int (*Destroy)(void **handle);
    int (*AddData)(void *handle, int type, const void *data, size_t size, const char *name);
    int (*Complete)(void *handle);
    size_getter *GetLinkedPtxSize, *GetErrorLogSize;
    getter *GetLinkedPtx, *GetErrorLog;
} real;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static link_state *links;

static link_state *find_link(const void *handle, bool and_remove)
{
    pthread_mutex_lock(&lock);
    link_state **place = &links;
    while (*place && (*place)->handle != handle)
        place = &(*place)->next;
    link_state *self = *place;
    if (self && and_remove)
        *place = self->next;
    pthread_mutex_unlock(&lock);
    return self;
}

static void free_link(link_state *self)
{
    for (input *each = self->inputs, *next; each; each = next) {
        next = each->next;
        free(each->name);
        free(each);
    }
    for (uint32_t i = 0; i < self->option_count; i++)
        free(self->options[i]);
    free((void *)self->options);
    free(self->image.text);
    free(self->errors);
    free(self);
}

static int create(void **handle, uint32_t count, const char *const *options)
{
    int result = real.Create(handle, count, options);
    if (result != SUCCESS)
        return result;
    link_state *self = calloc(1, sizeof *self);
    if (!self)
        return INTERNAL;
    /* With room for the options that lower() adds. */
    self->options = (char **)calloc((size_t)count + 2, sizeof *self->options);
    while (self->options && self->option_count < count &&
           (self->options[self->option_count] = strdup(options[self->option_count])))
        self->wants_ptx |= strcmp(options[self->option_count++], "-ptx") == 0;
    if (!self->options || self->option_count < count) {
        free_link(self);
        return INTERNAL;
    }
    self->handle = *handle;
    pthread_mutex_lock(&lock);
    self->next = links;
    links = self;
    pthread_mutex_unlock(&lock);
    return SUCCESS;
}

static int destroy(void **handle)
{
    link_state *self = handle ? find_link(*handle, true) : NULL;
    if (self)
        free_link(self);
    return real.Destroy(handle);
}

static int add_data(void *handle, int type, const void *data, size_t size, const char *name)
{
    link_state *self = find_link(handle, false);
    if (!self || self->wants_ptx || !data)
        return real.AddData(handle, type, data, size, name);
    input *added = calloc(1, sizeof *added + size + 1);
    char *copy = strdup(name ? name : "");
    if (!added || !copy) {
        free(added);
        free(copy);
        return INTERNAL;
    }
    *added = (input){.type = type, .size = size, .name = copy};
    memcpy(added->data, data, size);
    input **place = &self->inputs;
    while (*place)
        place = &(*place)->next;
    *place = added;
    return SUCCESS;
}

static int add_file(void *handle, int type, const char *path)
{
    FILE *file = path ? fopen(path, "rbe") : NULL;
    if (!file)
        return INVALID_INPUT;
    long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    char *data = size >= 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc((size_t)size + 1) : NULL;
    int result = data && fread(data, 1, (size_t)size, file) == (size_t)size
                     ? add_data(handle, type, data, (size_t)size, path)
                     : INVALID_INPUT;
    free(data);
    fclose(file);
    return result;
}

/* The caller frees it. NULL if there is none. */
static char *fetch(void *handle, size_getter *get_size, getter *get)
{
    size_t size = 0;
    char *text = get_size(handle, &size) == SUCCESS ? calloc(1, size + 1) : NULL;
    if (text && size > 0 && get(handle, text) != SUCCESS) {
        free(text);
        return NULL;
    }
    return text;
}

static bool as_ptx(const input *self, fy_span *out)
{
    return self->type != INPUT_LTOIR && find_ptx(self->data, self->size, out) &&
           memmem(out->data, out->size, ".version", strlen(".version"));
}

/* An archive supplies only what is missing. The driver has libcudadevrt's grid sync, and names
 * anything else when it loads the image. */
static bool needs_lowering(const input *self)
{
    return self->type != INPUT_LIBRARY && !as_ptx(self, &(fy_span){0});
}

/* Has the real one turn the inputs that are not PTX into one text, which it can if they are LTO IR.
 * Unless they are all that there is, it must keep the functions that only the others call. */
static int lower(link_state *self, bool alone)
{
    uint32_t count = self->option_count;
    self->options[count++] = "-ptx";
    if (!alone)
        self->options[count++] = "-Xnvvm=--device-c";
    void *handle = NULL;
    int result = real.Create(&handle, count, (const char *const *)self->options);
    const input *other = NULL;
    for (const input *each = self->inputs; each; each = each->next) {
        if (!needs_lowering(each))
            continue;
        if (result == SUCCESS)
            result = real.AddData(handle, each->type, each->data, each->size, each->name);
        if (each->type != INPUT_LTOIR && !other)
            other = each;
    }
    if (result == SUCCESS)
        result = real.Complete(handle);

    char *ptx = result == SUCCESS ? fetch(handle, real.GetLinkedPtxSize, real.GetLinkedPtx) : NULL;
    if (ptx) {
        result =
            image_add(&self->image, "the optimised link", fy_span_of(ptx)) ? SUCCESS : INTERNAL;
    } else if (other) {
        result = INVALID_INPUT;
        if (asprintf(&self->errors, "ferry exec: '%s' %s", other->name, without_ptx) < 0)
            self->errors = NULL;
    } else {
        result = result == SUCCESS ? INTERNAL : result;
        self->errors = handle ? fetch(handle, real.GetErrorLogSize, real.GetErrorLog) : NULL;
    }
    free(ptx);
    if (handle)
        (void)real.Destroy(&handle);
    return result;
}

/* The real link is made only for its errors and its log. It takes far longer than the rest, so one
 * that imports nothing does without. */
static int check_imports(const link_state *self)
{
    if (!strstr(self->image.text, ".extern .func") && !strstr(self->image.text, ".extern .global"))
        return SUCCESS;
    for (const input *each = self->inputs; each; each = each->next) {
        /* The image of an earlier link is no cubin to the real one. */
        if (each->type == INPUT_CUBIN)
            return SUCCESS;
    }
    int result = SUCCESS;
    for (const input *each = self->inputs; each && result == SUCCESS; each = each->next)
        result = real.AddData(self->handle, each->type, each->data, each->size, each->name);
    return result == SUCCESS ? real.Complete(self->handle) : result;
}

static int complete(void *handle)
{
    link_state *self = find_link(handle, false);
    if (!self || !self->inputs || self->image.text)
        return real.Complete(handle);
    bool has_others = false;
    for (const input *each = self->inputs; each; each = each->next) {
        fy_span ptx;
        has_others |= needs_lowering(each);
        if (as_ptx(each, &ptx) && !image_add(&self->image, each->name, ptx))
            return INTERNAL;
    }
    int result = has_others ? lower(self, !self->image.text) : SUCCESS;
    if (result == SUCCESS)
        result = self->image.text ? check_imports(self) : INVALID_INPUT;
    if (result != SUCCESS) {
        free(self->image.text);
        self->image = (image){0};
    }
    return result;
}

static int get_cubin_size(void *handle, size_t *size)
{
    const link_state *self = find_link(handle, false);
    if (!self || !self->image.text || !size)
        return INVALID_INPUT;
    *size = self->image.size + 1;
    return SUCCESS;
}

static int get_cubin(void *handle, char *out)
{
    const link_state *self = find_link(handle, false);
    if (!self || !self->image.text || !out)
        return INVALID_INPUT;
    memcpy(out, self->image.text, self->image.size + 1);
    return SUCCESS;
}

static int get_errors_size(void *handle, size_t *size)
{
    const link_state *self = find_link(handle, false);
    if (!self || !self->errors || !size)
        return real.GetErrorLogSize(handle, size);
    *size = strlen(self->errors) + 1;
    return SUCCESS;
}

static int get_errors(void *handle, char *out)
{
    const link_state *self = find_link(handle, false);
    if (!self || !self->errors || !out)
        return real.GetErrorLog(handle, out);
    memcpy(out, self->errors, strlen(self->errors) + 1);
    return SUCCESS;
}

#define FIND(name) (real.name = find(library, "nvJitLink" #name))

void *front_function(symbol_finder *find, void *library, const char *name)
{
    static const struct {
        const char *name;
        void *function;
    } own[] = {
        {"nvJitLinkCreate", create},
        {"nvJitLinkDestroy", destroy},
        {"nvJitLinkAddData", add_data},
        {"nvJitLinkAddFile", add_file},
        {"nvJitLinkComplete", complete},
        {"nvJitLinkGetLinkedCubinSize", get_cubin_size},
        {"nvJitLinkGetLinkedCubin", get_cubin},
        {"nvJitLinkGetErrorLogSize", get_errors_size},
        {"nvJitLinkGetErrorLog", get_errors},
    };
    static bool ready;
    void *found = find(library, name);
    if (!found)
        return NULL;
    pthread_mutex_lock(&lock);
    ready = ready || (FIND(Create) && FIND(Destroy) && FIND(AddData) && FIND(Complete) &&
                      FIND(GetLinkedPtxSize) && FIND(GetLinkedPtx) && FIND(GetErrorLogSize) &&
                      FIND(GetErrorLog));
    for (size_t i = 0; ready && i < sizeof own / sizeof *own; i++)
        if (strcmp(own[i].name, name) == 0)
            found = own[i].function;
    pthread_mutex_unlock(&lock);
    return found;
}
