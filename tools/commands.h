/* The subcommands of `ferry`. Each gets its own name as argv[0], and returns the exit status. */
#ifndef TOOLS_COMMANDS_H
#define TOOLS_COMMANDS_H

enum {
    EXIT_USAGE = 2
};

int command_compare(int argc, char **argv);
int command_exec(int argc, char **argv);
int command_info(int argc, char **argv);
int command_run(int argc, char **argv);

#endif
