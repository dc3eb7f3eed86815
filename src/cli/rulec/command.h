/* The rulec program. Each of its commands is a function that takes an rc_command: the arguments,
 * and the options and diagnostics that all commands share.
 *
 * A command returns the exit status. It may also call rc_fail, which gives status 2 for
 * RC_ERROR_ARGUMENT and status 1 for anything else. */
#ifndef RC_CLI_RULEC_COMMAND_H
#define RC_CLI_RULEC_COMMAND_H

#include "compiler/compile.h"

typedef struct rc_command {
    rc_arena *arena;
    int argc;
    char **argv; /* argv[0] is the command's own name */
    rc_compile_options options;
    rc_diagnostics diagnostics;
} rc_command;

/* One row gives both an option's parsing and its line in --help. */
typedef struct rc_command_option {
    const char *name;
    char letter;        /* its short form, or 0 */
    const char *form;   /* of its value, such as "FILE"; NULL for a switch */
    const char **value; /* set if the option is given; to "" for a switch */
    const char *help;
} rc_command_option;

/* Reads the names of the rule files, the shared options, and the command's `own`, whose last row is
 * all zeros. --help prints `usage` and the options, and exits. */
void rc_read_options(rc_command *command, const char *usage, const rc_command_option *own);
/* An option's value. Fails unless it is a whole number in that range. */
int64_t rc_read_number(rc_command *command, const char *option, const char *digits, int64_t low,
                       int64_t high);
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
int rc_prove_command(rc_command *command);
int rc_doc_command(rc_command *command);

#endif
