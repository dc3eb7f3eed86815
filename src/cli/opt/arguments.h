/* rulec-opt's command line. It uses only rulec.h and the table in api/options.def, so that it can
 * be linked with the shared library. The library's options go straight to the optimizer. */
#ifndef RC_CLI_OPT_ARGUMENTS_H
#define RC_CLI_OPT_ARGUMENTS_H

#include <stdbool.h>

#include "rulec.h"

/* The options that the program itself acts on. The strings point into argv. */
typedef struct rc_arguments {
    const char *program; /* first, so that no option has the offset 0 */
    const char *input, *output, *target;
    const char *report, *dot, *depfile;
    bool external_data, single_file;
    bool print, quiet, counts_proved;
    bool list_passes, list_ops, help, version;
    bool writes_folder; /* the target takes kernels, not a model */
    bool has_dumps;     /* --print-after */
    bool is_inspecting; /* some option makes a run without an output worthwhile */
} rc_arguments;

/* Says what is wrong, and returns false, if it is not a valid call. */
bool rc_parse_arguments(rc_arguments *arguments, int argc, char **argv, rc_context *context,
                        rc_optimizer *optimizer);
void rc_print_help(const char *program, const rc_optimizer *optimizer);

#endif
