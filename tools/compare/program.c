#include "tools/compare/program.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/un.h>
#include <sys/wait.h>

enum {
    TICK_MS = 10,      /* between looks at whether a command has ended */
    GRACE_TICKS = 100, /* for a command to end by itself */
    EXIT_NOT_RUN = 127
};

static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM};
static volatile sig_atomic_t groups[SIDES];

void print_trouble(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("ferry compare: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}

/* The commands have process groups of their own, which the terminal's signals do not reach. */
static void pass_on(int number)
{
    for (int side = 0; side < SIDES; side++)
        if (groups[side] > 0)
            kill(-groups[side], SIGTERM);
    signal(number, SIG_DFL);
    raise(number);
}

/* An address with no name makes the kernel choose an unused one. */
static bool listen_anywhere(program *self, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    socklen_t size = sizeof *address;
    self->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return self->listener >= 0 &&
           bind(self->listener, (struct sockaddr *)address, sizeof(sa_family_t)) == 0 &&
           listen(self->listener, SOMAXCONN) == 0 &&
           getsockname(self->listener, (struct sockaddr *)address, &size) == 0;
}

/* One thread for each kernel fixes the order of its atomics. Numba would warn of each small grid,
 * and a run on the CPU is meant to be small. */
static bool set_variables(const char *socket_name)
{
    return setenv(FY_OBSERVER_VARIABLE, socket_name, 1) == 0 &&
           setenv("FERRY_BACKEND", "cpu", 1) == 0 && setenv("FERRY_THREADS", "1", 0) == 0 &&
           setenv("NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS", "0", 0) == 0;
}

/* Standard output is kept for the report. */
static _Noreturn void become(const program *self, const char *socket_name)
{
    int nothing = open("/dev/null", O_RDONLY);
    if (setpgid(0, 0) == 0 && nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0 &&
        dup2(STDERR_FILENO, STDOUT_FILENO) >= 0 && set_variables(socket_name))
        execl("/bin/sh", "sh", "-c", "--", self->command, (char *)NULL);
    print_trouble("cannot run %s: %s", self->title, strerror(errno));
    _exit(EXIT_NOT_RUN);
}

verdict programs_start(program both[SIDES])
{
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, the exit statuses would be lost */
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++)
        if (signal(fatal_signals[i], pass_on) == SIG_IGN)
            signal(fatal_signals[i], SIG_IGN);
    for (int side = 0; side < SIDES; side++) {
        program *self = &both[side];
        struct sockaddr_un address;
        pid_t child = listen_anywhere(self, &address) ? fork() : -1;
        if (child < 0)
            return GIVE_UP("cannot start %s: %s", self->title, strerror(errno));
        if (child == 0)
            become(self, address.sun_path + 1);
        setpgid(child, child); /* whichever of the two processes is first */
        groups[side] = self->group = child;
    }
    return AGREE;
}

/* The shell is not reaped here, so its number names no other group until programs_stop(). */
static bool has_exited(const program *self, siginfo_t *how)
{
    *how = (siginfo_t){0};
    return waitid(P_PID, (id_t)self->group, how, WEXITED | WNOHANG | WNOWAIT) == 0 && how->si_pid;
}

static verdict check_end(program *self)
{
    siginfo_t how;
    self->has_ended = has_exited(self, &how);
    if (self->has_ended && how.si_code != CLD_EXITED)
        return GIVE_UP("%s was ended by signal %d (%s): %s", self->title, how.si_status,
                       strsignal(how.si_status), self->command);
    if (self->has_ended && how.si_status != 0)
        return GIVE_UP("%s failed with exit status %d: %s", self->title, how.si_status,
                       self->command);
    return AGREE;
}

static verdict look_for_launch(program *self)
{
    self->channel = accept4(self->listener, NULL, NULL, SOCK_CLOEXEC);
    if (self->channel < 0 && errno != EAGAIN && errno != EINTR && errno != ECONNABORTED)
        return GIVE_UP("cannot hear from %s: %s", self->title, strerror(errno));
    if (self->channel >= 0 && !fy_wire_is_own(self->channel)) {
        close(self->channel);
        self->channel = -1;
    }
    return self->channel < 0 ? check_end(self) : AGREE;
}

verdict programs_advance(program both[SIDES])
{
    for (;;) {
        struct pollfd awaited[SIDES];
        nfds_t count = 0;
        for (program *each = both; each < both + SIDES; each++) {
            if (each->channel < 0 && !each->has_ended)
                UNLESS_SETTLED(look_for_launch(each));
            if (each->channel < 0 && !each->has_ended)
                awaited[count++] = (struct pollfd){.fd = each->listener, .events = POLLIN};
        }
        if (count == 0)
            return AGREE;
        poll(awaited, count, TICK_MS);
    }
}

/* While one of the group has not been reaped, its number names no other group. */
static void reap_group(pid_t group)
{
    int ticks = 0;
    for (pid_t ended; (ended = waitpid(-group, NULL, WNOHANG)) >= 0;) {
        if (ended == 0 && ++ticks == GRACE_TICKS)
            kill(-group, SIGKILL);
        if (ended == 0)
            poll(NULL, 0, TICK_MS);
    }
}

void programs_stop(program both[SIDES])
{
    /* A shell ends at once. Its children then become this process's, which can wait for them. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (int side = 0; side < SIDES; side++)
        if (both[side].group > 0)
            kill(-both[side].group, SIGTERM);
    /* The sockets stay open meanwhile, or the commands would report that they had lost them. */
    for (int side = 0; side < SIDES; side++) {
        program *self = &both[side];
        if (self->group > 0)
            reap_group(self->group);
        groups[side] = 0;
        if (self->channel >= 0)
            close(self->channel);
        if (self->listener >= 0)
            close(self->listener);
    }
}

static verdict lost(program *self)
{
    for (int i = 0; i < GRACE_TICKS && !has_exited(self, &(siginfo_t){0}); i++)
        poll(NULL, 0, TICK_MS);
    UNLESS_SETTLED(check_end(self));
    return GIVE_UP("%s broke off in the middle of a launch: %s", self->title, self->command);
}

verdict program_send(program *self, const fy_wire_request *request)
{
    return fy_wire_send(self->channel, request, sizeof *request) ? AGREE : lost(self);
}

verdict program_receive(program *self, void *data, size_t size)
{
    return fy_wire_receive(self->channel, data, size) ? AGREE : lost(self);
}

verdict program_locate(program *self, uint64_t address, fy_wire_extent *out)
{
    UNLESS_SETTLED(
        program_send(self, &(fy_wire_request){.verb = FY_WIRE_LOCATE, .array.address = address}));
    return program_receive(self, out, sizeof *out);
}

verdict program_resume(program *self)
{
    UNLESS_SETTLED(program_send(self, &(fy_wire_request){.verb = FY_WIRE_LEAVE}));
    close(self->channel);
    self->channel = -1;
    return AGREE;
}

bool program_answers_within(const program *self, int milliseconds)
{
    return poll(&(struct pollfd){.fd = self->channel, .events = POLLIN}, 1, milliseconds) != 0;
}
