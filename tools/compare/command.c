/* `ferry compare`: runs two programs in lock step, and stops at the first launch that differs. */
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/commands.h"
#include "tools/compare/judge.h"
#include "tools/exec.h"

static const char usage[] = "usage: ferry compare [--launches N] [--rtol X] [--atol X]\n"
                            "                     'ORIGINAL COMMAND' 'PORT COMMAND'\n";

typedef struct request {
    session session;
    int64_t most_launches;
    bool wants_help;
} request;

static verdict parse_tolerance(const char *option, const char *text, double *out)
{
    char *end;
    *out = strtod(text, &end);
    if (end == text || *end || !isfinite(*out) || *out < 0)
        return GIVE_UP("%s takes a number that is not negative, not '%s'", option, text);
    return AGREE;
}

static verdict parse_count(const char *text, int64_t *out)
{
    char *end;
    errno = 0;
    *out = strtoll(text, &end, 10);
    if (*end || errno || *out < 1)
        return GIVE_UP("--launches takes a whole number from 1, not '%s'", text);
    return AGREE;
}

static verdict parse(int argc, char **argv, request *out)
{
    static const struct option options[] = {{"launches", required_argument, NULL, 'n'},
                                            {"rtol", required_argument, NULL, 'r'},
                                            {"atol", required_argument, NULL, 'a'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == 'n')
            UNLESS_SETTLED(parse_count(optarg, &out->most_launches));
        else if (option == 'r')
            UNLESS_SETTLED(parse_tolerance("--rtol", optarg, &out->session.rtol));
        else if (option == 'a')
            UNLESS_SETTLED(parse_tolerance("--atol", optarg, &out->session.atol));
        else if (option == 'h')
            out->wants_help = true;
        else if (option == ':')
            return GIVE_UP("%s needs a value", argv[optind - 1]);
        else
            return GIVE_UP("unknown option '%s'", argv[optind - 1]);
    }
    if (argc - optind != SIDES)
        return out->wants_help
                   ? AGREE
                   : GIVE_UP("expected two commands, each in quotes, but got %d", argc - optind);
    for (int side = 0; side < SIDES; side++)
        out->session.programs[side].command = argv[optind + side];
    return AGREE;
}

/* A launch that only looks like one of Numba's counts if the other program makes it too. */
static bool is_helper(session *self, const launch both[SIDES], int side)
{
    const launch *mine = &both[side], *other = &both[SIDES - 1 - side];
    if (mine->description.owner != FY_WIRE_PERHAPS_NUMBAS)
        return mine->description.owner == FY_WIRE_NUMBAS;
    if (other->body && other->description.owner == FY_WIRE_NUMBAS)
        return false;
    if (other->body && launches_name_one_kernel(both) &&
        launches_start_alike(both, mine->header.parameter_count))
        return false;
    if (!self->has_noted_helper)
        printf("note: a launch of '%s' that only %s makes was taken for numba-cuda-mlir's own\n",
               mine->name, self->programs[side].title);
    self->has_noted_helper = true;
    return true;
}

static verdict let_go(program *owner, launch *waiting)
{
    launch_clear(waiting);
    return program_resume(owner);
}

/* Gets each program's next launch that counts. That of a program that has ended stays empty. */
static verdict await_launches(session *self, launch both[SIDES])
{
    for (bool settled = false; !settled;) {
        UNLESS_SETTLED(programs_advance(self->programs));
        for (int side = 0; side < SIDES; side++)
            if (!both[side].body && !self->programs[side].has_ended)
                UNLESS_SETTLED(launch_receive(&both[side], &self->programs[side]));
        settled = true;
        for (int side = 0; side < SIDES && settled; side++) {
            settled = !is_helper(self, both, side);
            if (!settled)
                UNLESS_SETTLED(let_go(&self->programs[side], &both[side]));
        }
    }
    return AGREE;
}

static verdict compare_all(request *self, launch both[SIDES])
{
    program *programs = self->session.programs;
    if (!exec_is_available())
        print_trouble("this ferry was built without `ferry exec`, so it cannot observe Python");
    else if (!exec_prepare("ferry compare"))
        return TROUBLE;
    UNLESS_SETTLED(programs_start(programs));
    int64_t count = 0;
    while (count < self->most_launches) {
        UNLESS_SETTLED(await_launches(&self->session, both));
        for (int side = 0; side < SIDES; side++)
            if (count == 0 && programs[side].has_ended)
                return GIVE_UP("%s launched no kernel of its own on the CPU back end: %s",
                               programs[side].title, programs[side].command);
        if (programs[ORIGINAL].has_ended && programs[PORT].has_ended)
            break;
        UNLESS_SETTLED(judge_launches(&self->session, both, ++count));
        for (int side = 0; side < SIDES && count < self->most_launches; side++)
            UNLESS_SETTLED(let_go(&programs[side], &both[side]));
    }
    printf("%" PRId64 " launch%s%s\n", count, count == 1 ? " agrees" : "es agree",
           count == self->most_launches ? "; the programs were stopped there" : "");
    return AGREE;
}

int command_compare(int argc, char **argv)
{
    request self = {
        .session = {.programs = {{.title = "the original", .listener = -1, .channel = -1},
                                 {.title = "the port", .listener = -1, .channel = -1}},
                    .rtol = -1},
        .most_launches = INT64_MAX};
    verdict result = parse(argc, argv, &self);
    if (result != AGREE || self.wants_help) {
        fputs(usage, result == AGREE ? stdout : stderr);
        return (int)result;
    }
    launch both[SIDES];
    for (int side = 0; side < SIDES; side++)
        both[side] = (launch){0};
    result = compare_all(&self, both);
    programs_stop(self.session.programs);
    for (int side = 0; side < SIDES; side++)
        launch_clear(&both[side]);

    /* The status of other commands for this, 1, would say that the launches differ. */
    if (fflush(stdout) != 0) {
        result = GIVE_UP("standard output: %s", strerror(errno));
        clearerr(stdout);
    }
    return (int)result;
}
