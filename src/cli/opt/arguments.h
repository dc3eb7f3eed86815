/* rulec-opt's command line. */
#ifndef RC_CLI_OPT_ARGUMENTS_H
#define RC_CLI_OPT_ARGUMENTS_H

#include <stdbool.h>

#include "rulec.h"

/* What the program itself acts on. The other options go straight to the optimizer. */
typedef struct rc_arguments {
    const char *program;
    const char *input, *output, *target;
    const char *report, *dot, *depfile;
    bool external_data, single_file;
    bool print, quiet;
    bool list_passes, list_ops, help, version;
    bool has_dumps;     /* --print-after */
    bool is_inspecting; /* some option makes a run without an output worthwhile */
} rc_arguments;

/* Says what is wrong, and returns false, if it is not a valid call. */
bool rc_parse_arguments(rc_arguments *arguments, int argc, char **argv, rc_context *context,
                        rc_optimizer *optimizer);
void rc_print_help(const char *program, const rc_optimizer *optimizer);

#endif
