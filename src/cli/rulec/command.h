/* The rulec program. Each of its commands is a function that takes an rc_command: the arguments,
 * and the options and diagnostics that all commands share.
 *
 * A command returns the exit status. It may also call rc_fail, which gives status 2 for
 * RC_ERROR_ARGUMENT and status 1 for anything else. */
#ifndef RC_CLI_RULEC_COMMAND_H
#define RC_CLI_RULEC_COMMAND_H

#include <getopt.h>

#include "compiler/compile.h"

typedef struct rc_command {
    rc_arena *arena;
    int argc;
    char **argv; /* argv[0] is the command's own name */
    rc_compile_options options;
    rc_diagnostics diagnostics;
    const char *help; /* the command's own; --help adds the shared options to it */
} rc_command;

/* Like getopt_long, with the command's own options, whose `val`s are letters or from 256 to 511.
 * It deals with -I, -W, --root, --help, --version, wrong options and the names of the files. */
int rc_next_option(rc_command *command, const char *letters, const struct option *long_options);
/* Compiles the files and prints the diagnostics. NULL if there were errors. */
const rc_program *rc_load_program(rc_command *command);
/* Fails with RC_ERROR_ARGUMENT. */
_Noreturn void rc_fail_usage(rc_command *command, const char *format, ...) RC_PRINTF(2);
/* Fails if writing `output` would replace a rule file, a model or a lowered folder's file. */
void rc_refuse_to_overwrite(rc_command *command, const rc_program *program, const char *output);

/* The commands. A new one also needs a row in the table in rulec.c. */
int rc_compile_command(rc_command *command);
int rc_build_command(rc_command *command);
int rc_test_command(rc_command *command);
int rc_check_command(rc_command *command);
int rc_doc_command(rc_command *command);

#endif
