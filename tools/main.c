#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ferry.h>

#include "tools/commands.h"

typedef struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} command;

static int command_version(int argc, char **argv);
static int command_help(int argc, char **argv);

static const command commands[] = {
    {"info", command_info, "list the devices, and say which back end is in use and why"},
    {"run", command_run, "launch a kernel on .npy files, and save the arrays that result"},
    {"compare", command_compare, "run a program and its port, and compare them launch by launch"},
    {"exec", command_exec, "run a CUDA program, such as Python with Numba, on the CPU"},
    {"version", command_version, "print the library's version"},
    {"help", command_help, "print this list"},
    {NULL, NULL, NULL},
};

static void print_usage(FILE *file)
{
    fputs("usage: ferry COMMAND [ARGUMENT...]\n\n", file);
    for (const command *each = commands; each->name; each++)
        fprintf(file, "  %-9s%s\n", each->name, each->summary);
}

static int command_version(int argc, char **argv)
{
    (void)argc;
    (void)argv;
    printf("ferry %s\n", ferry_version());
    return EXIT_SUCCESS;
}

static int command_help(int argc, char **argv)
{
    (void)argc;
    (void)argv;
    print_usage(stdout);
    return EXIT_SUCCESS;
}

static const command *find_command(const char *name)
{
    if (strcmp(name, "--help") == 0 || strcmp(name, "--version") == 0)
        name += strlen("--");
    else if (strcmp(name, "-h") == 0)
        name = "help";
    for (const command *each = commands; each->name; each++)
        if (strcmp(each->name, name) == 0)
            return each;
    return NULL;
}

int main(int argc, char **argv)
{
    const command *chosen = argc > 1 ? find_command(argv[1]) : NULL;
    if (!chosen) {
        if (argc > 1)
            fprintf(stderr, "ferry: unknown command '%s'\n", argv[1]);
        print_usage(stderr);
        return EXIT_USAGE;
    }

    int status = chosen->run(argc - 1, argv + 1);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("ferry: standard output");
        return EXIT_FAILURE;
    }
    return status;
}
