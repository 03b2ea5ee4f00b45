#include "base/leaks.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/findings.h"
#include "base/intervals.h"

/* The live objects of one kind that one call has made. */
typedef struct tally {
    struct tally *next;
    const fy_class *type;
    const char *call;
    size_t count, bytes;
} tally;

typedef struct birth {
    tally *tally;
    size_t bytes;
} birth;

atomic_bool fy_may_list_leaks = true;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic pid_t lister; /* a forked child has its parent's objects, and a lock in any state */
static fy_intervals births;  /* by the objects' addresses */
static tally *tallies;

static void read_setting(void)
{
    FY_QUIETLY();
    fy_check_level level = FY_CHECK_BOUNDS;
    if (fy_read_check_level(&level) == FERRY_OK && level >= FY_CHECK_ALL)
        lister = getpid();
    else
        fy_may_list_leaks = false;
}

static tally *find_tally(const fy_class *type, const char *call)
{
    tally **link = &tallies;
    while (*link && ((*link)->type != type || (*link)->call != call))
        link = &(*link)->next;
    if (!*link && (*link = fy_malloc(sizeof **link)))
        **link = (tally){.type = type, .call = call};
    return *link;
}

/* An object that there is no memory to list is left out. */
void fy_list_birth(const fy_object *object, size_t bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_setting);
    if (lister != getpid() || !fy_call.name)
        return;
    FY_QUIETLY();
    fy_list_death(object);
    pthread_mutex_lock(&lock);
    tally *sum = find_tally(object->type, fy_call.name);
    birth *self = sum ? fy_malloc(sizeof *self) : NULL;
    if (self && fy_intervals_add(&births, (fy_interval){(uintptr_t)object, 1, self}) == FERRY_OK) {
        *self = (birth){sum, bytes};
        sum->count++;
        sum->bytes += bytes;
    } else {
        free(self);
    }
    pthread_mutex_unlock(&lock);
}

void fy_list_death(const fy_object *object)
{
    if (lister != getpid())
        return;
    pthread_mutex_lock(&lock);
    const fy_interval *found = fy_intervals_find(&births, (uintptr_t)object, 1);
    if (found) {
        birth *self = found->value;
        self->tally->count--;
        self->tally->bytes -= self->bytes;
        free(self);
        fy_intervals_remove(&births, (uintptr_t)object);
    }
    pthread_mutex_unlock(&lock);
}

/* A destructor runs after the program's own exit handlers, which may still release objects. */
static __attribute__((destructor)) void print_leaks(void)
{
    if (!lister || lister != getpid())
        return;
    pthread_mutex_lock(&lock);
    for (const tally *each = tallies; each; each = each->next) {
        if (!each->count)
            continue;
        char size[64] = "";
        if (each->bytes)
            (void)snprintf(size, sizeof size, " of %zu bytes%s", each->bytes,
                           each->count > 1 ? " in all" : "");
        const char *kind = each->type->name;
        const char *article = strchr(kind, ' ');
        (void)fprintf(stderr, "ferry: a leak: %zu x %s%s, made by %s, still alive at exit\n",
                      each->count, article && article - kind <= 2 ? article + 1 : kind, size,
                      each->call);
    }
    pthread_mutex_unlock(&lock);
}
