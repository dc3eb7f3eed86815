/* What rulec-opt says on standard error. */
#ifndef RC_CLI_OPT_CONSOLE_H
#define RC_CLI_OPT_CONSOLE_H

#include <stdbool.h>

#include "rulec.h"

typedef struct rc_console {
    const char *subject; /* the input's path or the program's name, which starts each message */
    double start, last_drawn;
    bool is_progress_shown;
} rc_console;

/* Logs to standard error. If that is a terminal, work that lasts over a second shows progress. */
void rc_console_attach(rc_console *console, rc_context *context, const char *subject, bool quiet);
void rc_console_error(rc_console *console, const char *message);
/* Prints what the run changed. `output` may be NULL. */
void rc_console_summarize(rc_console *console, const char *output, const rc_statistics *statistics);
void rc_console_count_proved(const rc_statistics *statistics);

#endif
