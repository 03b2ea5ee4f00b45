/* Running a command with the CUDA driver's interface on the CPU. */
#ifndef TOOLS_EXEC_H
#define TOOLS_EXEC_H

#include <stdbool.h>

/* Whether this ferry was built with that interface. */
bool exec_is_available(void);

/* Sets this process's environment, so that the programs that it starts run on the CPU. If it
 * cannot, it says why on standard error, after the name of `command`. */
bool exec_prepare(const char *command);

#endif
