/* What `test`, `check` and `prove` share: compiling rules and loading them into this process. */
#ifndef RC_CLI_RULEC_MODULE_H
#define RC_CLI_RULEC_MODULE_H

#include "checker/harness.h"
#include "cli/rulec/command.h"

/* Compiles its rules to C, and loads them. */
void rc_compile_harness(rc_harness *harness);
/* NULL if the files have errors, which are printed. `pass` may be NULL. */
rc_harness *rc_load_harness(rc_command *command, const char *pass);
/* "1 test", "2 tests" */
const char *rc_counted(rc_arena *arena, size_t count, const char *noun);

#endif
