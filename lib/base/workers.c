#include "base/workers.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include <ferry/transfer.h>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/thread.h"

enum {
    SPIN_NANOSECONDS = 300000,       /* a few times what it costs to sleep and be woken */
    LINGER_NANOSECONDS = 1000000000, /* asleep for this long, a worker ends */
    AFFINITY_NANOSECONDS = 1000000,  /* how long a count of the CPUs is good enough for tuning */
    PATIENT_TURNS = 1 << 15,         /* of polling: about a millisecond */
    WAKE_FAN_OUT = 2 /* each thread wakes this many, so that none spends long on it */
};

/* One call of fy_workers_run(), on its caller's stack. */
typedef struct shift {
    void (*work)(void *job, int lane);
    void *job;
    cpu_set_t cpus; /* where its helpers run; empty if that is not known */
    int width, lanes_taken;
    atomic_int helpers; /* workers that are inside `work` */
    struct shift *next;
} shift;

typedef struct team {
    pthread_mutex_t lock;
    pthread_cond_t summons, departure;
    shift *shifts;
    int limit;            /* of `busy`, beyond which no worker joins */
    int busy;             /* callers and workers that are inside a shift */
    int threads, working; /* workers */
    int asleep, summoned; /* of those on `summons`: without a signal, and with one */
    atomic_int vacancies; /* lanes that a worker could take now; polled without the lock */
} team;

static team teams[FY_KERNEL_CREW + 1];

static pthread_once_t once = PTHREAD_ONCE_INIT;
static int quota, environment_cap;
static atomic_int user_cap;

static void empty_teams(void)
{
    for (team *each = teams; each < teams + FY_COUNT(teams); each++) {
        *each = (team){.lock = PTHREAD_MUTEX_INITIALIZER, .departure = PTHREAD_COND_INITIALIZER};
        fy_condition_init(&each->summons);
    }
}

static void set_up(void)
{
    FY_UNCANCELLABLE();
    empty_teams();
    /* Without the handler, a forked child could wait for a lock whose holder is gone. */
    bool survives_fork = pthread_atfork(NULL, NULL, empty_teams) == 0;
    quota = survives_fork ? fy_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup") : 1;

    const char *text = getenv("FERRY_THREADS");
    char *end = NULL;
    long cap = text ? strtol(text, &end, 10) : 0;
    environment_cap = cap > 0 && cap < INT_MAX && *end == '\0' ? (int)cap : INT_MAX;
}

/* The affinity is the main thread's, since the caller may be one that is bound to a single CPU. */
static long count_cpus(cpu_set_t *cpus)
{
    if (sched_getaffinity(getpid(), sizeof *cpus, cpus) != 0)
        CPU_ZERO(cpus);
    return CPU_COUNT(cpus) > 0 ? CPU_COUNT(cpus) : sysconf(_SC_NPROCESSORS_ONLN);
}

static int threads_for(long count)
{
    pthread_once(&once, set_up);
    int cap = atomic_load(&user_cap);
    count = FY_MIN(count, cap > 0 ? cap : environment_cap);
    return (int)FY_MAX(1, FY_MIN(count, quota));
}

/* A transfer asks twice, and the system calls would be a fortieth of one of 1 MiB each time. */
int fy_workers_available(void)
{
    static _Thread_local struct {
        long cpus;
        int64_t expiry;
    } last;
    int64_t now = fy_now();
    if (now >= last.expiry) {
        last.cpus = count_cpus(&(cpu_set_t){0});
        last.expiry = now + AFFINITY_NANOSECONDS;
    }
    return threads_for(last.cpus);
}

ferry_status ferry_set_num_threads(int count)
{
    FY_PUBLIC_CALL();
    if (count < 0)
        return FY_FAIL(FERRY_VALUE_ERROR, "the count of threads is negative: %d", count);
    atomic_store(&user_cap, count);
    return FERRY_OK;
}

int ferry_get_num_threads(void)
{
    return threads_for(count_cpus(&(cpu_set_t){0}));
}

void fy_relax(unsigned *turns)
{
    if (++*turns > PATIENT_TURNS) {
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
        return;
    }
    if (*turns % 128 == 0) {
        sched_yield();
        return;
    }
#if defined __x86_64__ || defined __i386__
    __builtin_ia32_pause();
#elif defined __aarch64__
    __asm__ volatile("yield");
#endif
}

bool fy_workers_in_demand(void)
{
    static _Atomic int64_t last_asked;
    int64_t now = fy_now();
    return now - atomic_exchange(&last_asked, now) < 2 * (int64_t)SPIN_NANOSECONDS;
}

/* Polls until `counter` is zero, or is not; false if that has not come by `deadline`. */
static bool spin_until(const atomic_int *counter, bool zero, int64_t deadline)
{
    for (unsigned turns = 0; (atomic_load(counter) == 0) != zero; fy_relax(&turns))
        if (turns % 16 == 0 && fy_now() > deadline)
            return false;
    return true;
}

/* A whole crew arrives at once and holds the lock very briefly, so sleeping on it would be slow. */
static void lock(team *self)
{
    for (unsigned turns = 0; turns < 1024; fy_relax(&turns))
        if (turns % 4 == 0 && pthread_mutex_trylock(&self->lock) == 0)
            return;
    pthread_mutex_lock(&self->lock);
}

static int count_vacancies(team *self)
{
    int lanes = 0;
    for (const shift *each = self->shifts; each; each = each->next)
        lanes += each->width - each->lanes_taken;
    lanes = FY_MAX(0, FY_MIN(lanes, self->limit - self->busy));
    atomic_store(&self->vacancies, lanes);
    return lanes;
}

/* Publishes the vacancies, and wakes sleepers for those that the workers awake cannot fill. */
static void unlock_and_summon(team *self)
{
    int wanted = count_vacancies(self) - (self->threads - self->working - self->asleep);
    int count = FY_MAX(0, FY_MIN(FY_MIN(wanted, self->asleep), WAKE_FAN_OUT));
    self->asleep -= count;
    self->summoned += count;
    pthread_mutex_unlock(&self->lock);
    for (int i = 0; i < count; i++)
        pthread_cond_signal(&self->summons);
}

static void move_to(const cpu_set_t *cpus, cpu_set_t *current)
{
    if (CPU_EQUAL(cpus, current))
        return;
    *current = *cpus;
    sched_setaffinity(0, sizeof *cpus, cpus);
}

/* Works a lane of the shift that has the fewest. The lock is held before and after. */
static void help(team *self, cpu_set_t *cpus)
{
    shift *chosen = NULL;
    for (shift *each = self->shifts; each; each = each->next)
        if (each->lanes_taken < each->width && (!chosen || each->lanes_taken < chosen->lanes_taken))
            chosen = each;
    if (!chosen)
        return;
    int lane = chosen->lanes_taken++;
    atomic_fetch_add(&chosen->helpers, 1);
    self->busy++;
    self->working++;
    unlock_and_summon(self);

    move_to(&chosen->cpus, cpus);
    chosen->work(chosen->job, lane);

    lock(self);
    self->busy--;
    self->working--;
    chosen->width = chosen->lanes_taken; /* a lane returns only when nothing is left to take */
    count_vacancies(self);
    if (atomic_fetch_sub(&chosen->helpers, 1) == 1)
        pthread_cond_broadcast(&self->departure);
}

/* False if this worker was not summoned in time. The lock is held before and after. */
static bool sleep_until_summoned(team *self)
{
    int64_t deadline = fy_now() + LINGER_NANOSECONDS;
    self->asleep++;
    while (self->summoned == 0 && fy_now() < deadline)
        fy_condition_wait(&self->summons, &self->lock, deadline);
    bool summoned = self->summoned > 0;
    --*(summoned ? &self->summoned : &self->asleep);
    return summoned;
}

/* False if no vacancy has come for a long time. The lock is held before and after. */
static bool await_vacancy(team *self)
{
    int64_t deadline = fy_now() + SPIN_NANOSECONDS;
    while (atomic_load(&self->vacancies) == 0) {
        pthread_mutex_unlock(&self->lock);
        bool seen = spin_until(&self->vacancies, false, deadline);
        lock(self);
        if (seen || atomic_load(&self->vacancies) > 0)
            continue;
        if (!sleep_until_summoned(self))
            return false;
        deadline = fy_now() + SPIN_NANOSECONDS;
    }
    return true;
}

static void *serve(void *argument)
{
    team *self = argument;
    pthread_setname_np(pthread_self(), "ferry-worker");
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    lock(self);
    while (await_vacancy(self))
        help(self, &cpus);
    self->threads--;
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

/* Starts as many of `count` threads as will start. */
static void hire(team *self, int count)
{
    FY_QUIETLY();
    while (count > 0 && fy_thread_start(serve, self) == FERRY_OK)
        count--;
    lock(self);
    self->threads -= count;
    pthread_mutex_unlock(&self->lock);
}

static void open_shift(team *self, shift *opened, int limit)
{
    lock(self);
    opened->next = self->shifts;
    self->shifts = opened;
    self->limit = limit;
    self->busy++;
    int missing = FY_MAX(0, count_vacancies(self) - (self->threads - self->working));
    self->threads += missing;
    unlock_and_summon(self);
    if (missing > 0)
        hire(self, missing);
}

static void close_shift(team *self, shift *closed)
{
    lock(self);
    shift **link = &self->shifts;
    while (*link != closed)
        link = &(*link)->next;
    *link = closed->next;
    self->busy--;
    unlock_and_summon(self);

    if (spin_until(&closed->helpers, true, fy_now() + SPIN_NANOSECONDS))
        return;
    lock(self);
    while (atomic_load(&closed->helpers) > 0)
        pthread_cond_wait(&self->departure, &self->lock);
    pthread_mutex_unlock(&self->lock);
}

void fy_workers_run(fy_crew crew, int width, void (*work)(void *job, int lane), void *job)
{
    FY_UNCANCELLABLE();
    shift own = {.work = work, .job = job, .lanes_taken = 1};
    int limit = width > 1 ? threads_for(count_cpus(&own.cpus)) : 1;
    if (limit == 1) {
        work(job, 0);
        return;
    }
    own.width = FY_MIN(width, limit);
    open_shift(&teams[crew], &own, limit);
    work(job, 0);
    close_shift(&teams[crew], &own);
}
