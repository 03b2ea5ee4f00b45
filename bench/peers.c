/* Talks to peers.py, whose opening comment has the protocol. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/bench.h"

static FILE *requests, *replies;
static pid_t child;

static int spawn(const char *python, const char *script, int input, int output)
{
    char *arguments[] = {(char *)python, (char *)script, (char *)ferry_backend_name(), NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    int error = posix_spawnp(&child, python, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(input);
    close(output);
    return error;
}

void peers_start(const char *python, const char *script)
{
    int to[2], from[2];
    if (pipe2(to, O_CLOEXEC) != 0 || pipe2(from, O_CLOEXEC) != 0 ||
        !(requests = fdopen(to[1], "w")) || !(replies = fdopen(from[0], "r")))
        die("cannot make a pipe: %s", strerror(errno));
    signal(SIGPIPE, SIG_IGN);
    if (spawn(python, script, to[0], from[1]) != 0)
        child = 0;

    char versions[256];
    if (!fgets(versions, sizeof versions, replies)) {
        peers_stop();
        snprintf(versions, sizeof versions, "none, for want of %s with NumPy", python);
    }
    versions[strcspn(versions, "\n")] = '\0';
    report_note("peers", versions);
}

void peers_stop(void)
{
    if (!requests)
        return;
    fclose(requests);
    fclose(replies);
    requests = replies = NULL;
    if (child)
        waitpid(child, NULL, 0);
}

void peers_race(row *result, const char *members, ...)
{
    if (!requests)
        return;
    va_list arguments;
    va_start(arguments, members);
    fputc('{', requests);
    vfprintf(requests, members, arguments);
    fputs("}\n", requests);
    fflush(requests);
    va_end(arguments);

    for (char line[128]; fgets(line, sizeof line, replies);) {
        char name[16];
        timing time;
        if (line[0] == '\n')
            return;
        if (sscanf(line, "%15s %lf %lf %lf", name, &time.median, &time.low, &time.high) != 4)
            die("the peers answered: %s", line);
        row_enter(result, name, time);
    }
    die("the peers' process ended during %s", result->id);
}
