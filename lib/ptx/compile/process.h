/* Running the compiler without the program noticing. */
#ifndef FY_PTX_PROCESS_H
#define FY_PTX_PROCESS_H

typedef struct fy_ptx_command {
    char *const *arguments; /* the first is the program's absolute path */
    char *const *environment;
    const char *folder; /* its own, with no folders in it */
    int seconds;        /* after which it is killed */
} fy_ptx_command;

/* The file in the folder that takes what the command prints. */
#define FY_PTX_LOG "log"

typedef enum fy_ptx_outcome {
    FY_PTX_SUCCEEDED,
    FY_PTX_FAILED,
    FY_PTX_TIMED_OUT,
    FY_PTX_DID_NOT_START
} fy_ptx_outcome;

/*
 * Runs the command and waits for it. The program gets no SIGCHLD, its wait() sees no child, and the
 * command has none of its descriptors. If the program ends first, the command is killed and the
 * folder removed.
 */
fy_ptx_outcome fy_ptx_run_command(const fy_ptx_command *command);

/* Removes a folder and the files in it, as far as it can. */
void fy_ptx_remove_folder(const char *path);

#endif
