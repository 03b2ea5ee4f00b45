/*
 * A child made by clone() with no exit signal is hidden from the program's wait() and from its
 * handler of SIGCHLD, but only until it calls exec. So such a child, the keeper, starts the command
 * and waits for it. The keeper shares the program's memory, which spares the cost of a fork, while
 * the thread that made it sleeps. It must take no lock and allocate nothing, since it may outlive
 * the program's threads.
 */
#include "ptx/compile/process.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* ThreadSanitizer takes each call of clone() for a fork, and would reset the program's own state.
 * It does not watch glibc's other name for the function. */
#ifdef __GLIBC__
extern __typeof__(clone) __clone; // NOLINT(bugprone-reserved-identifier)
#define clone __clone
#endif

enum {
    KEEPER_STACK = 256 << 10,
    PROGRAM_HAS_ENDED = SIGHUP
};

typedef struct orders {
    const fy_ptx_command *command;
    posix_spawnattr_t attributes;
    pid_t program;
} orders;

/* opendir() would allocate. */
void fy_ptx_remove_folder(const char *path)
{
    struct entry {
        uint64_t inode, next;
        unsigned short size;
        unsigned char type;
        char name[];
    };
    _Alignas(struct entry) char entries[2048];
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return;
    for (long size; (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;)
        for (long at = 0; at < size; at += ((struct entry *)&entries[at])->size)
            unlinkat(folder, ((struct entry *)&entries[at])->name, 0);
    close(folder);
    rmdir(path);
}

/* These are system calls, because a sanitizer would take them for the program's own. */
static bool replace_descriptors(const char *folder)
{
#ifdef SYS_close_range
    if (syscall(SYS_close_range, 0, ~0U, 0) != 0)
#endif
        for (long file = sysconf(_SC_OPEN_MAX); file-- > 0;)
            syscall(SYS_close, file);
    return chdir(folder) == 0 &&
           syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDONLY) == STDIN_FILENO &&
           syscall(SYS_openat, AT_FDCWD, FY_PTX_LOG, O_WRONLY | O_CREAT | O_TRUNC, 0600) ==
               STDOUT_FILENO &&
           syscall(SYS_dup, STDOUT_FILENO) == STDERR_FILENO;
}

/* A program that ignores SIGCHLD has its children reaped for it, and the keeper inherits that. */
static void stop_ignoring_children(void)
{
    static const unsigned long default_action[8];
    syscall(SYS_rt_sigaction, SIGCHLD, default_action, NULL, _NSIG / 8);
}

static fy_ptx_outcome await(const fy_ptx_command *command, pid_t child)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, PROGRAM_HAS_ENDED);
    long signal;
    int status;
    do {
        signal = syscall(SYS_rt_sigtimedwait, &awaited, NULL,
                         &(struct timespec){command->seconds, 0}, _NSIG / 8);
        if (signal == SIGCHLD && syscall(SYS_wait4, child, &status, WNOHANG, NULL) == child)
            return status == 0 ? FY_PTX_SUCCEEDED : FY_PTX_FAILED;
    } while (signal == SIGCHLD || (signal < 0 && errno == EINTR));
    kill(-child, SIGKILL);
    syscall(SYS_wait4, child, &status, 0, NULL);
    if (signal == PROGRAM_HAS_ENDED)
        fy_ptx_remove_folder(command->folder);
    return FY_PTX_TIMED_OUT;
}

/* It starts with all signals blocked, so none of the program's handlers can run in it. */
static int keep(void *argument)
{
    const orders *self = argument;
    const fy_ptx_command *command = self->command;
    pid_t child;
    stop_ignoring_children();
    if (!replace_descriptors(command->folder) || setpgid(0, 0) != 0 ||
        prctl(PR_SET_PDEATHSIG, PROGRAM_HAS_ENDED) != 0 || getppid() != self->program ||
        posix_spawn(&child, command->arguments[0], NULL, &self->attributes, command->arguments,
                    command->environment) != 0)
        return FY_PTX_DID_NOT_START;
    return (int)await(command, child);
}

fy_ptx_outcome fy_ptx_run_command(const fy_ptx_command *command)
{
    char *stack = mmap(NULL, KEEPER_STACK, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        return FY_PTX_DID_NOT_START;
    sigset_t all;
    sigset_t none;
    sigset_t before;
    sigfillset(&all);
    sigemptyset(&none);
    orders self = {.command = command, .program = getpid()};
    posix_spawnattr_init(&self.attributes);
    posix_spawnattr_setsigdefault(&self.attributes, &all);
    posix_spawnattr_setsigmask(&self.attributes, &none);
    posix_spawnattr_setflags(&self.attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK |
                                                   POSIX_SPAWN_SETPGROUP);

    pthread_sigmask(SIG_SETMASK, &all, &before);
    const pid_t keeper = clone(keep, stack + KEEPER_STACK, CLONE_VM | CLONE_VFORK, &self);
    int status = 0;
    const bool has_ended =
        keeper > 0 && waitpid(keeper, &status, __WALL) == keeper && WIFEXITED(status);
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    posix_spawnattr_destroy(&self.attributes);
    munmap(stack, KEEPER_STACK);
    return has_ended ? (fy_ptx_outcome)WEXITSTATUS(status) : FY_PTX_DID_NOT_START;
}
