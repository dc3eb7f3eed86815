/* What the commands of the rulec program share. A command returns the exit status. It may also
 * fail: with RC_ERROR_ARGUMENT for status 2, or with anything else for status 1. */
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
    const char *help; /* set it before reading options; those of rc_next_option are added */
} rc_command;

/* Like getopt_long, with the command's own options, whose `val`s are letters or from 256 to 511.
 * It deals with -I, -W, --root, --help, --version, wrong options and the names of the files. */
int rc_next_option(rc_command *command, const char *letters, const struct option *words);
/* Compiles the files and prints the diagnostics. NULL if there were errors. */
const rc_program *rc_load_program(rc_command *command);
/* Fails with RC_ERROR_ARGUMENT. */
_Noreturn void rc_fail_usage(rc_command *command, const char *format, ...) RC_PRINTF(2);
/* Fails if writing `output` would replace a rule file, a model or a lowered folder's file. */
void rc_refuse_to_overwrite(rc_command *command, const rc_program *program, const char *output);

/* rulec.c has their table. */
int rc_compile_command(rc_command *command);
int rc_build_command(rc_command *command);
int rc_test_command(rc_command *command);
int rc_check_command(rc_command *command);
int rc_doc_command(rc_command *command);

#endif
